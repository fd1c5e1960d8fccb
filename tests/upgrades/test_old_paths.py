"""Users have release 1.0.0's dotted paths in their settings and code, so each one still resolves."""

import pkgutil

import pytest
from scrapy.utils.misc import load_object

# What that release's docs and settings.py name.
DOCUMENTED = """
    addon.Addon commands errors.SourceError messages messages.Call messages.Reply query.QueryError
    query.query settings spiders.loader.ConfigSpiderLoader
""".split()  # noqa: SIM905

# What its add-on, spiders and `crawl` command put into Scrapy's settings.
COMPONENTS = """
    cli.display.TerminalDisplay
    middlewares.downloader.Downloader
    middlewares.headers.CookiesMiddleware
    middlewares.headers.HeadersMiddleware
    middlewares.mime.HeadFirstMiddleware
    middlewares.pacing.PacingMiddleware
    middlewares.redirects.RedirectMiddleware
    middlewares.retries.RetryMiddleware
    middlewares.revisits.RevisitMiddleware
    middlewares.robots.RobotsMiddleware
    middlewares.transport.Transport
    middlewares.warc.WarcMiddleware
    pipelines.changes.OnlyChangesPipeline
    pipelines.csv_feed.WideCsvExporter
    pipelines.pages.PagePipeline
    pipelines.plain_feeds.MarshalExporter
    pipelines.plain_feeds.XmlExporter
    pipelines.snapshots.SnapshotPipeline
    scheduling.scheduler.FrontierScheduler
    spiders.logs.QuietLogFormatter
    trends.extension.TrendsExtension
    trends.watches.extension.WatchExtension
""".split()  # noqa: SIM905


@pytest.mark.parametrize("path", DOCUMENTED)
def test_a_documented_path_resolves(path):
    assert pkgutil.resolve_name(f"hotspider.{path}")


@pytest.mark.parametrize("path", COMPONENTS)
def test_scrapy_can_load_a_component(path):
    assert isinstance(load_object(f"hotspider.{path}"), type)
