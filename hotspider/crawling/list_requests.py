"""The requests of one visit to a list."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

from hotspider.config.lists import ListSource, load_function
from hotspider.config.templates import TemplateContext, names_in
from hotspider.config.values import did_you_mean, origin_of
from hotspider.errors import Cause, SourceError
from hotspider.messages import Call

_LITERAL_HOST = re.compile(r"https?://[^/?#{]+(?=[/?#]|$)", re.IGNORECASE)


class ListCalls:
    """Builds each Call. Headers go only to hosts that the config names, and a query's params pick no host."""

    def __init__(
        self, source: ListSource, now: datetime, params: Mapping[str, Any], public_only: bool
    ) -> None:
        _check_params(source, params)
        self.context = source.template_context(now, params)
        self._source, self._public_only = source, public_only
        self._changed = {name for name, value in params.items() if str(value) != source.params[name]}
        self._own_context = source.template_context(
            now, {name: source.params[name] or "unset" for name in self._changed}
        )
        self._headers = self.context.render_headers(source.headers)
        named = [self._url(text, self._page_names(0)) for text in (source.url, *source.warm_up)]
        if source.follow and (host := _LITERAL_HOST.match(source.follow.url)):
            named.append(host[0])
        self._own_origins = {origin_of(url) for url in named}

    @property
    def depends_on_time(self) -> bool:
        return any("now" in names_in(text) for text in (self._source.url, *self._source.query.values()))

    def warm_ups(self) -> list[Call]:
        return [self._call(self._url(text, self._page_names(0))) for text in self._source.warm_up]

    def page(self, index: int, cursor: str | None = None) -> Call:
        """The request for a page, counting from 0."""
        source, names = self._source, self._page_names(index)
        query = {name: self.context.render(text, names) for name, text in source.query.items()}
        if source.paging and source.paging.param and (cursor or not source.paging.next):
            query[source.paging.param] = cursor or str(names["page"])
        url = _with_query(self._url(source.url, names), query)
        return self._call(url, source.http_method, *self._body(names))

    def link(self, url: str) -> Call:
        """The request for a URL that the site's data gave."""
        if not origin_of(url):
            raise SourceError(Cause.ADDRESS, f"Only http and https are requested, not {url[:80]}.")
        if origin_of(url) not in self._own_origins and self._params_shape_links():
            raise _host_changed()
        return self._call(url)

    def _params_shape_links(self) -> bool:
        source = self._source
        texts = [
            *(pick.template or "" for pick in source.picks()),
            source.follow.url if source.follow else "",
        ]
        return bool(self._changed) and any(names_in(text) & {*self._changed, "params"} for text in texts)

    def _page_names(self, index: int) -> dict[str, int]:
        paging = self._source.paging
        return {"page": paging.start + index * paging.step} if paging else {}

    def _url(self, text: str, names: Mapping[str, Any]) -> str:
        url = self.context.render_url(text, names).strip()
        if self._changed and origin_of(url) != origin_of(self._own_context.render_url(text, names).strip()):
            raise _host_changed()
        if not origin_of(url):
            advice = "What a template puts into a URL is percent-encoded, unless it is marked `| raw`."
            raise SourceError(Cause.CONFIG, f"`{text}` does not give an http or https URL.", advice)
        return url

    def _body(self, names: Mapping[str, Any]) -> tuple[str, str | None]:
        source, context = self._source, self.context
        if source.json_body is not None:
            return json.dumps(
                context.render_json(source.json_body, names), ensure_ascii=False
            ), "application/json"
        if source.form is not None:
            form = {name: context.render(text, names) for name, text in source.form.items()}
            return urlencode(form), "application/x-www-form-urlencoded"
        return context.render(source.body or "", names), None

    def _call(self, url: str, method: str = "GET", body: str = "", content_type: str | None = None) -> Call:
        source, is_own = self._source, origin_of(url) in self._own_origins
        headers = dict(self._headers) if is_own else {}
        if content_type and "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = content_type
        call = Call(
            url=url,
            method=method,
            body=body.encode(),
            headers=headers,
            source=source if is_own else source.model_copy(update={"robots": None, "headers": {}}),
            secrets=self.context.secrets,
            public_only=self._public_only,
        )
        return (
            _through_hook(source.python.request, call, self.context)
            if is_own and source.python.request
            else call
        )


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
        changed: Call = load_function(function)(call)
        return replace(changed, public_only=call.public_only)
    except Exception as error:  # the user's code
        message = context.mask(f"{function} failed: {type(error).__name__}: {error}.")
        raise SourceError(Cause.CONFIG, message) from None
