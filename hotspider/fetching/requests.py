"""Between our `Call` and `Content` and Scrapy's `Request` and `Response`."""

from typing import TYPE_CHECKING, Any, cast

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from hotspider.config.templates import mask
from hotspider.content import Content
from hotspider.errors import Cause, SourceError
from hotspider.messages import Call
from hotspider.parsing.urls import resolve

if TYPE_CHECKING:
    from hotspider.fetching.downloader import Downloader


class CallRequest(Request):
    """Scrapy logs a request by its repr, so this one hides secrets there."""

    __slots__ = ()

    def __repr__(self) -> str:
        return mask(super().__repr__(), call_of(self).secrets)


def to_request(call: Call, meta: dict[str, Any] | None = None, **keywords: Any) -> Request:
    url = resolve(call.url, call.url)
    if not url:
        raise SourceError(Cause.ADDRESS, f"{mask(call.url, call.secrets)[:200]} is not a usable http(s) URL.")
    meta = {"call": call, "verbatim_url": True, **(meta or {})}
    return CallRequest(url, method=call.method, body=call.body, meta=meta, dont_filter=True, **keywords)


def call_of(request: Request) -> Call:
    """The fetch that a request is a hop of. A stranger, such as `scrapy shell`'s, gets a plain one."""
    meta = request.meta
    if "call" not in meta:  # `--no-redirect` shows as handle_httpstatus_all
        meta["call"] = Call(url=request.url, follow_redirects=not meta.get("handle_httpstatus_all"))
    call: Call = meta["call"]
    return call


def next_hop(request: Request, **changes: Any) -> Request:
    """A copy for a redirect or a retry, without what the middlewares add to each hop."""
    meta = {key: value for key, value in request.meta.items() if "proxy" not in key and key != "turn"}
    hop: Request = request.replace(headers=None, meta=meta, **changes)
    return hop


def to_reply(response: Response, request: Request) -> Content:
    headers = {
        name.decode("latin-1").lower(): b"\n".join(values).decode(errors="replace")
        for name, values in dict.items(response.headers)
    }
    return Content(
        url=mask(response.url, call_of(request).secrets),
        status=response.status,
        headers=headers,
        body=response.body,
        rendered="rendered" in response.flags,
        navigations=tuple(request.meta.get("navigations", ())),
        ajax=tuple(request.meta.get("ajax", ())),
    )


async def fetch(crawler: Crawler, call: Call, meta: dict[str, Any] | None = None) -> Content:
    """Fetch through the downloader and its middlewares, to the end of any redirects and retries.

    Unlike `engine.download_async`, this can be cancelled and still works while the spider closes.
    """
    downloader = cast("Downloader", crawler.engine.downloader)
    request = to_request(call, meta)
    while isinstance(result := await downloader.download(request), Request):
        request = result
    result.request = request
    crawler.signals.send_catch_log(
        signals.response_received, response=result, request=request, spider=crawler.spider
    )
    return to_reply(result, request)
