"""The requests of one visit to a list."""

import json
import re
from collections.abc import Container, Mapping
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from hotspider import meta
from hotspider.config.lists import Follow, ListSource, load_function
from hotspider.config.requests import literal_origin
from hotspider.config.templates import TemplateContext, names_in
from hotspider.config.values import did_you_mean, parse_origin
from hotspider.errors import Cause, SourceError
from hotspider.messages import Call
from hotspider.nested import map_leaves
from hotspider.parsing.actions import ActionGuard
from hotspider.parsing.urls import is_own_host, resolve, split_login

if TYPE_CHECKING:
    from scrapy import Request

    from hotspider.parsing.rows import DocumentRow

_ONLY_CURSOR = re.compile(r"\{\{\s*cursor\s*\}\}")


class RequestRole(StrEnum):
    """The values are in archives, so they never change."""

    FIRST_PAGE = "first page"
    NEXT_PAGE = "next page"
    DETAILS = "details"


class ListRequests:
    """Headers go only to hosts that the config names, and a query's params pick no host.

    The `options` of each method are further arguments of `request_for`.
    """

    def __init__(
        self, source: ListSource, now: datetime, params: Mapping[str, Any], public_only: bool
    ) -> None:
        _check_params(source, params)
        self.context = source.template_context(now, params)
        self._source, self._public_only = source, public_only
        self._places_cursor = bool(source.paging) and source.places_cursor
        self._changed = {name for name, value in params.items() if str(value) != source.params[name]}
        self._own_context = source.template_context(
            now, {name: source.params[name] or "unset" for name in self._changed}
        )
        self._headers = self.context.render_headers(source.headers)
        named = [self._url(text, self._page_names(0)) for text in (source.url, *source.warm_up)]
        self._headers = split_login(named[0])[1] | self._headers
        if source.follow and (host := literal_origin(source.follow.url)):
            named.append(host)
        self._own_origins = set(filter(None, map(parse_origin, named)))

    @property
    def depends_on_time(self) -> bool:
        return any("now" in names_in(text) for text in (self._source.url, *self._source.query.values()))

    def warm_ups(self, **options: Any) -> list["Request"]:
        return [
            self._request(self._url(text, self._page_names(0)), **options) for text in self._source.warm_up
        ]

    def page(self, index: int, cursor: str | int | None = None, **options: Any) -> "Request":
        """The request for a page, counting from 0."""
        source, names = self._source, self._page_names(index, cursor)
        query, paging = self._pairs(source.query, names), source.paging
        if paging and paging.param and not self._places_cursor and (cursor or not paging.next):
            query[paging.param] = str(cursor or names["page"])
        url = _with_query(self._url(source.url, names), query)
        request = self._request(url, source.http_method, *self._body(names), **options)
        request.meta[meta.STEP] = (RequestRole.NEXT_PAGE if index else RequestRole.FIRST_PAGE, url)
        return request

    def link(self, url: str, step: RequestRole = RequestRole.NEXT_PAGE, **options: Any) -> "Request":
        """The request for a URL that the site's data gave."""
        if not parse_origin(url):
            raise SourceError(Cause.ADDRESS, f"Only http and https are requested, not {url[:80]}.")
        if not self.is_own(url) and self._params_shape_links():
            raise _host_changed()
        request = self._request(url, is_link=self.is_own(url), **options)
        request.meta[meta.STEP] = (step, url)
        return request

    def refusal(self, url: str, marked: Container[str | None]) -> SourceError | None:
        """Set if a link acts, by its address or because its page has `marked` it so."""
        from hotspider.fetching.requests import acting_link

        guard = ActionGuard(self._source)
        acts = guard.names_action(url) or (url in marked and guard.applies_to(url))
        return acting_link(url, self.context.secrets) if acts and self.is_own(url) else None

    def is_own(self, url: str) -> bool:
        origin = parse_origin(url)
        return origin is not None and any(is_own_host(origin, own) for own in self._own_origins)

    def _params_shape_links(self) -> bool:
        source = self._source
        texts = [
            *(pick.template or "" for pick in source.picks()),
            source.follow.url if source.follow else "",
        ]
        return bool(self._changed) and any(names_in(text) & {*self._changed, "params"} for text in texts)

    def _page_names(self, index: int, cursor: str | int | None = None) -> dict[str, Any]:
        if not (paging := self._source.paging):
            return {}
        return {"page": paging.start + index * paging.step} | (
            {"cursor": cursor or ""} if self._places_cursor else {}
        )

    def _is_unset(self, text: Any, names: Mapping[str, Any]) -> bool:
        """The first page has no cursor, so a value that is only the cursor is null, or is left out."""
        return names.get("cursor") == "" and isinstance(text, str) and bool(_ONLY_CURSOR.fullmatch(text))

    def _pairs(self, templates: Mapping[str, str], names: Mapping[str, Any]) -> dict[str, str]:
        given = ((name, text) for name, text in templates.items() if not self._is_unset(text, names))
        return {name: self.context.render(text, names) for name, text in given}

    def _url(self, text: str, names: Mapping[str, Any]) -> str:
        url = self.context.render_url(text, names).strip()
        if self._changed and parse_origin(url) != parse_origin(
            self._own_context.render_url(text, names).strip()
        ):
            raise _host_changed()
        if not parse_origin(url):
            advice = "What a template puts into a URL is percent-encoded, unless it is marked `| raw`."
            raise SourceError(Cause.CONFIG, f"`{text}` does not give an http or https URL.", advice)
        return url

    def _body(self, names: Mapping[str, Any]) -> tuple[str, str | None]:
        source, context = self._source, self.context
        if source.json_body is not None:
            data = map_leaves(source.json_body, lambda text: None if self._is_unset(text, names) else text)
            return json.dumps(context.render_json(data, names), ensure_ascii=False), "application/json"
        if source.form is not None:
            return urlencode(self._pairs(source.form, names)), "application/x-www-form-urlencoded"
        return context.render(source.body or "", names), None

    def _request(
        self, url: str, method: str = "GET", body: str = "", content_type: str | None = None, **options: Any
    ) -> "Request":
        from hotspider.fetching.requests import request_for  # most commands start without Scrapy

        source, is_own = self._source, self.is_own(url)
        headers = dict(self._headers) if is_own else {}
        if content_type and "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = content_type
        call = Call(url=url, method=method, body=body.encode(), headers=headers)
        if is_own and source.python.request:
            call = _through_hook(source.python.request, call, self.context)
        return request_for(
            call.url,
            method=call.method,
            body=call.body,
            headers=call.headers,
            source=source if is_own else source.model_copy(update={"robots": None, "headers": {}}),
            secrets=self.context.secrets,
            public_only=self._public_only,
            **options,
        )


def details_url(follow: Follow, row: "DocumentRow", context: TemplateContext) -> str:
    href = context.render_url(follow.url, row.values)
    return resolve(href, row.reader.base_url, row.reader.link_encoding) or href


def _check_params(source: ListSource, params: Mapping[str, Any]) -> None:
    for name in params.keys() - source.params.keys():
        raise SourceError(
            Cause.CONFIG, f"{source.name} has no param `{name}`.{did_you_mean(name, source.params)}"
        )
    if unset := [f"`{name}`" for name, default in source.params.items() if params.get(name, default) is None]:
        advice = "Give it in a query, or a default under `params`."
        raise SourceError(Cause.CONFIG, f"{source.name} needs a value for {' and '.join(unset)}.", advice)


def _host_changed() -> SourceError:
    return SourceError(Cause.ADDRESS, "A param may not change which host the source asks.")


def _with_query(url: str, query: Mapping[str, str]) -> str:
    """Add parameters, in place of any of the same name. The rest stays as it was spelt."""
    if not query:
        return url
    address, _, existing = url.partition("#")[0].partition("?")
    pairs = [pair for pair in existing.split("&") if pair and pair.partition("=")[0] not in query]
    return f"{address}?{'&'.join([*pairs, urlencode(query, quote_via=quote)])}"


def _through_hook(function: str, call: Call, context: TemplateContext) -> Call:
    try:
        changed = load_function(function)(call)
        if not isinstance(changed, Call):
            raise TypeError(f"it must return a Call, not {type(changed).__name__}")
        return changed
    except Exception as error:  # the user's code
        message = context.mask(f"{function} failed: {type(error).__name__}: {error}.")
        raise SourceError(Cause.CONFIG, message) from None
