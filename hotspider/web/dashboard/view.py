"""One visitor's view: their language, theme and time zone, and the rendering of pages in them."""

from collections.abc import Iterable
from datetime import datetime, tzinfo
from functools import cache
from itertools import groupby
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment
from starlette.exceptions import HTTPException

from hotspider.config.files import is_shipped
from hotspider.config.watches import Watch
from hotspider.editing.channels import channel_names
from hotspider.editing.editor import Editor
from hotspider.editing.folder import bundled_but_absent
from hotspider.errors import Translatable
from hotspider.health.advice import plain_advice
from hotspider.items import utc_now
from hotspider.reports.pages import html_templates
from hotspider.reports.sentences import rise_in_words
from hotspider.reports.wording import Wording
from hotspider.storage.llm import Answers
from hotspider.storage.page_changes import marked_lines
from hotspider.text.keywords import search_words
from hotspider.text.translation import translate, translations
from hotspider.watches.messages import columns_told
from hotspider.web import tokens
from hotspider.web.context import Context, CurrentContext
from hotspider.web.dashboard.assets import asset_url

_CHOICES = {"lang": ("en", "zh"), "theme": ("auto", "light", "dark")}
_COOKIE_SECONDS = 365 * 86400
# Each unit's size, and the shortest time that is told in it.
_UNITS = (("{n}d", 86400, 2 * 86400), ("{n}h", 3600, 5400), ("{n}m", 60, 60), ("{n}s", 1, 0))
_MAGNITUDES = {"en": (("B", 1e9), ("M", 1e6), ("k", 1e3)), "zh": (("亿", 1e8), ("万", 1e4))}


@cache
def _templates() -> Environment:
    templates = html_templates("hotspider.web.dashboard")
    templates.globals["marked_lines"] = marked_lines
    templates.globals["asset_url"] = asset_url
    templates.globals["bundled_but_absent"] = bundled_but_absent
    templates.globals["rise_in_words"] = rise_in_words
    templates.globals["columns_told"] = columns_told
    templates.tests["shipped"] = is_shipped
    return templates


def phrase_of(error: Exception) -> Translatable | None:
    message = error.detail if isinstance(error, HTTPException) else next(iter(error.args), None)
    return message if isinstance(message, Translatable) else None


class View:
    def __init__(self, request: Request, context: Context) -> None:
        self.request, self.context = request, context
        self.zone, self.now = context.options.zone, utc_now()
        prefers_chinese = request.headers.get("accept-language", "").lower().startswith("zh")
        self.lang = self._choice("lang") or ("zh" if prefers_chinese else "en")
        self.theme = self._choice("theme") or "auto"
        self.editor: Editor | None = request.app.state.editor if request.state.may_edit else None
        """None unless this visitor may make changes."""

    def render(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        page = _templates().get_template(f"{template}.html").render(view=self, _=self.say, **values)
        response = HTMLResponse(page, status, {"Vary": "Accept-Language, Cookie"})
        for name, choices in _CHOICES.items():
            if (chosen := self.param(name)) in choices:
                response.set_cookie(f"hotspider_{name}", chosen, _COOKIE_SECONDS, httponly=True)
        return response

    def say(self, english: str, **values: Any) -> str:
        return translate(self.lang, english, values)

    def gist(self, cause: str | None) -> str:
        """What goes before an English message, for a visitor who may not read it."""
        known = translations(self.lang)
        gist = known.get(("cause", cause or "")) or known.get(("cause", "other"))
        return f"{gist} " if gist else ""

    def advice(self, cause: str | None, message: str) -> str:
        phrase, values = plain_advice(cause, message)
        return self.say(phrase, **values)

    def explain(self, error: Exception) -> str:
        """In the visitor's language, or else with its gist in that language."""
        if phrase := phrase_of(error):
            return self.say(phrase.english, **phrase.values)
        return self.gist(None) + str(error)

    def param(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def url(self, path: str, **params: object) -> str:
        query = urlencode({name: value for name, value in params.items() if value})
        return quote(path) + (f"?{query}" if query else "")

    async def translated(self, titles: Iterable[str]) -> dict[str, str]:
        return await Answers(self.context.store).translations(titles, self.lang)

    @property
    def feed_language(self) -> str | None:
        """A feed reader does not say what its owner reads, so the address does."""
        return self.lang if self.context.options.llm_url else None

    def feed_url(self, url: str) -> str:
        """A feed reader has no cookie, so its address carries a key."""
        token = self.context.options.token
        return f"{url}{'&' if '?' in url else '?'}token={tokens.feed_key(token)}" if token else url

    @property
    def is_signed_in(self) -> bool:
        return bool(self.request.state.is_signed_in)

    def here(self, **changes: object) -> str:
        """This page with some parameters changed, from its first slice. A list is a repeated parameter."""
        asked = self.request.query_params
        kept = {name: list(filter(None, asked.getlist(name))) for name in asked if name not in _CHOICES}
        params = {
            name: value for name, value in (kept | {"offset": 0, "walk": ""} | changes).items() if value
        }
        return f"?{urlencode(params, doseq=True)}"

    @property
    def words(self) -> Wording:
        return Wording.of(self.lang, self.zone, self.context.catalogue)

    def title_of(self, source: str) -> str:
        return self.context.catalogue.title_of(source)

    def channel_name(self, id: str, watch: Watch | None) -> str:
        service, number = channel_names(watch.notify if watch else []).get(id, ("Channel", None))
        return f"{self.say(service)} {number or ''}".strip()

    def tags(self) -> list[str]:
        return sorted(
            {tag for one in self.context.catalogue.lists.values() if one.enabled for tag in one.tags}
        )

    def time(self, moment: datetime, pattern: str = "") -> str:
        local, today = moment.astimezone(self.zone), self.now.astimezone(self.zone)
        return local.strftime(pattern or ("%m-%d %H:%M" if local.year == today.year else "%Y-%m-%d %H:%M"))

    def date_or_time(self, moment: datetime, site_zone: tzinfo) -> str:
        """A bare date is read as midnight in the site's zone, which may be the day before in ours."""
        there = moment.astimezone(site_zone)
        return there.date().isoformat() if there.time() == datetime.min.time() else self.time(moment)

    def span(self, seconds: float) -> str:
        unit, size = next((unit, size) for unit, size, least in _UNITS if abs(seconds) >= least)
        return self.say(unit, n=round(seconds / size))

    def ago(self, moment: datetime) -> str:
        seconds = (self.now - moment).total_seconds()
        return self.say("{span} ago" if seconds >= 0 else "in {span}", span=self.span(abs(seconds)))

    def amount(self, number: float) -> str:
        for unit, size in _MAGNITUDES[self.lang]:
            if abs(number) >= size:
                return f"{number / size:.{abs(number) < 100 * size:d}f}".removesuffix(".0") + unit
        return f"{number:g}"

    def marked(self, text: str, words: str) -> list[tuple[str, bool]]:
        """`text` in pieces, each with whether it is one of the words."""
        spans = (span for word in search_words(words) for span in word.spans_in(text))
        marked = {place for span in spans for place in range(*span)}
        runs = groupby(enumerate(text), lambda one: one[0] in marked)
        return [("".join(character for _, character in run), is_word) for is_word, run in runs]

    def _choice(self, name: str) -> str | None:
        given = (self.param(name), self.request.cookies.get(f"hotspider_{name}"))
        return next((value for value in given if value in _CHOICES[name]), None)


async def _view(request: Request, context: CurrentContext) -> View:
    view = request.state.view = View(request, context)
    return view


CurrentView = Annotated[View, Depends(_view)]
