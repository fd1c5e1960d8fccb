"""`kind: page`: a site of one URL and its watch, in one file and under one name."""

from typing import Any, ClassVar, Literal

from pydantic import create_model

from hotspider.config.sites import SiteSource
from hotspider.config.source import Revisit, RevisitOrInterval, Source
from hotspider.config.values import ConfigModel, OneOrMore, WebUrl
from hotspider.config.watches import Watch

KEPT_CHANGES = 100

_SITE_KEYS = [
    *Source.model_fields,
    *("fields", "changes", "never_ignore", "article", "ignore_params", "warc", "warc_max_size"),
]
_WATCH_KEYS = [
    *("name", "title", "note", "enabled", "match", "changed", "price_falls", "back_in_stock", "failures"),
    *("notify", "message", "lang", "quiet_hours", "digest", "download", "run", "run_timeout", "public_only"),
]


class PageSite(SiteSource):
    is_one_page: ClassVar[bool] = True
    max_depth: int | None = 0
    sitemaps: bool | OneOrMore[WebUrl] = False
    mime_types: OneOrMore[str] = ["*/*"]
    revisit: RevisitOrInterval = Revisit(initial=900, min=300, max=1800)
    """How often to come back."""


class PageWatch(Watch):
    is_one_page: ClassVar[bool] = True


class _Address(ConfigModel):
    kind: Literal["page"] = "page"
    """Marks the file as one page to watch."""
    url: WebUrl
    """The page's address."""


_BORROWED: dict[str, Any] = {
    key: (model.model_fields[key].annotation, model.model_fields[key])
    for model, keys in ((PageSite, _SITE_KEYS), (PageWatch, _WATCH_KEYS))
    for key in keys
}
WatchedPage = create_model(
    "WatchedPage", __base__=_Address, __doc__="One page, with an alert for each change.", **_BORROWED
)
"""The keys that such a file may have. It explains mistakes, and gives the schema and the reference."""


def site_and_watch(keys: dict[str, Any]) -> tuple[PageSite, PageWatch]:
    """Raises ValidationError."""

    def only(names: list[str]) -> dict[str, Any]:
        return {key: keys[key] for key in names if key in keys}

    rest = keys.keys() - {*_SITE_KEYS, *_WATCH_KEYS}
    address = _Address.model_validate(only(sorted(rest)))
    if isinstance(changes := keys.get("changes", {}), dict):
        keys = {**keys, "changes": {"keep": KEPT_CHANGES, **changes}}
    site = PageSite.model_validate({**only(_SITE_KEYS), "start_urls": address.url})
    watch = PageWatch.model_validate({**only(_WATCH_KEYS), "sources": keys["name"]})
    offer = ["price"] * (watch.price_falls is not None) + ["availability"] * watch.back_in_stock
    site.expect(sorted({*watch.changed, *offer} - {"title", "text", *site.fields}))
    return site, watch
