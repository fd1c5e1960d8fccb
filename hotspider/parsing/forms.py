"""A login page's form, filled in as a browser would send it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from parsel import Selector

from hotspider.errors import Cause, SourceError
from hotspider.messages import Reply
from hotspider.parsing.decoding import decode, decode_page
from hotspider.parsing.markup import parse_html

FORM_TYPE = "application/x-www-form-urlencoded"


class NoForm(SourceError):
    """The page has no form that can be sent without running its scripts."""


@dataclass(frozen=True)
class Submission:
    url: str
    body: bytes


def fill_form(page: Reply, values: Mapping[str, str], encoding: str | None = None) -> Submission:
    """Of the forms with the most of these inputs, the one with the fewest others: not that to sign up."""
    from form2request import form2request

    text, charset = decode_page(page, encoding)
    forms: list[Any] = list(_selector(text, page.url).css("form"))
    form = max(forms, key=lambda one: (len(_names(one) & values.keys()), -len(_names(one))), default=None)
    if form is None or not _names(form) & values.keys():
        found = sorted({name for one in forms for name in _names(one)})
        advice = "If a script makes the form, set `render: true` under `login`."
        if found:
            advice = f"Its inputs are {', '.join(found[:20])}: use those names under `form`."
        raise NoForm(Cause.LOGIN, f"{page.url} has no form with {' or '.join(values)}.", advice)
    if form.root.method != "POST":
        advice = "Set `render: true` under `login`, or give the request that the script makes as `json`."
        raise NoForm(Cause.LOGIN, f"The form on {page.url} is not sent by POST, but by a script.", advice)
    filled = form2request(form, dict(values), method="POST", enctype=FORM_TYPE)
    pairs = parse_qsl(filled.body.decode(), keep_blank_values=True)
    return Submission(filled.url, urlencode(pairs, encoding=charset, errors="xmlcharrefreplace").encode())


def asks_for_password(page: Reply, names: Collection[str]) -> bool:
    """Whether the page shows the form again."""
    asked = _selector(decode(page), page.url).css("input[type=password]::attr(name)").getall()
    return not set(asked).isdisjoint(names)


def _selector(text: str, url: str) -> Selector:
    parse_html(text)  # refuses what is too costly, as parsel would not
    return Selector(text, type="html", base_url=url)


def _names(form: Any) -> set[str]:
    return set(form.xpath(".//*[self::input or self::select][not(@type='hidden')]/@name").getall())
