"""The requests of a site's crawl."""

from scrapy import Request

from hotspider.config.sites import SiteSource
from hotspider.fetching.requests import request_for
from hotspider.parsing.sitemaps import MAX_SITEMAP_SIZE
from hotspider.sites.run import SiteRun
from hotspider.storage.frontier import Target


def site_request(run: SiteRun, target: Target, url: str, *, render: bool) -> Request:
    """A redirect is not followed here: its URL goes through the frontier, like any link."""
    return request_for(
        url,
        source=run.source,
        headers=run.headers_for(url),
        secrets=run.secrets,
        validators=run.validators(target),
        render=run.source.render if render else None,
        follow_redirects=False,
        accepts=None if target.is_sitemap else run.mime.accepts,
        max_size=MAX_SITEMAP_SIZE if target.is_sitemap else None,
    )


def first_page_request(source: SiteSource) -> Request:
    """For trying a config, outside any crawl."""
    context = source.template_context()
    headers = context.render_headers(source.headers)
    render = None if source.render and source.render.auto else source.render
    return request_for(
        source.start_urls[0], headers=headers, secrets=context.secrets, source=source, render=render
    )


def attachment_request(run: SiteRun, url: str) -> Request:
    """For a file that belongs to a page, such as an article's PDF."""
    return request_for(
        url,
        source=run.source,
        headers=run.headers_for(url),
        secrets=run.secrets,
        accepts=run.mime.accepts,
        is_link=True,
    )
