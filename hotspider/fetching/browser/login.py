"""A page of a source that has a `login`: its storage, filling in the form, and being asked to sign in."""

import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from playwright.async_api import Error, Locator, Page
from scrapy import Request

from hotspider import meta
from hotspider.errors import Cause, SourceError
from hotspider.fetching.login.session import Session
from hotspider.fetching.login.sign_in import Typing
from hotspider.parsing.forms import best_button

_PREPARE = """(stored) => {
  window.navigation?.addEventListener("navigate", (to) => (window.__hotspiderGoesTo = to.destination.url));
  for (const [area, values] of Object.entries(stored[location.origin] ?? {})) {
    for (const [key, value] of Object.entries(values)) {
      if (window[area].getItem(key) === null) window[area].setItem(key, value);
    }
  }
}"""
_READ_STORAGE = "[location.origin, {localStorage: {...localStorage}, sessionStorage: {...sessionStorage}}]"
_BUTTONS = (
    "button, input:is([type=submit], [type=image], [type=button]), [role=button], a[href^='javascript:']"
)
_DESCRIBE = """(buttons, field) => buttons.map((one) => ({
  words: ["value", "name", "id", "alt", "title", "aria-label"].map((key) => one.getAttribute(key))
    .concat(one.textContent).join(" ").trim(),
  follows: !!(field.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING),
  submits: !!field.form && one.form === field.form && /submit|image/.test(one.type),
  inForm: !!field.form?.contains(one),
}))"""
_MOST_STORED = 2**20  # characters
_POLLS_FOR_INPUT, _POLL_MS = 100, 50


def _field(scope: Locator | Page, name: str) -> Locator:
    text = json.dumps(name, ensure_ascii=False)
    named = ", ".join(f"[{attribute}={text}]" for attribute in ("name", "id", "placeholder"))
    return scope.locator(f":is(input, select):is({named})").filter(visible=True).first


def leaves_for_login(request: Request, url: str) -> bool:
    """Whether a page's going to `url` means that its session has ended."""
    session = request.meta.get(meta.SESSION)
    if not session or meta.TYPING in request.meta:
        return False
    return bool(session.is_login_page(url) and not session.is_login_page(request.url))


class SignedInPage:
    def __init__(self, page: Page, request: Request, settle: Callable[[], Awaitable[None]]) -> None:
        self._page, self._request, self._settle = page, request, settle
        self._session: Session = request.meta[meta.SESSION]
        login = self._session.login
        self.signed_out = login.signed_out if login.signed_out_selector(for_json=False) else None

    async def prepare(self) -> None:
        await self._page.add_init_script(f"({_PREPARE})({json.dumps(self._session.storage)})")

    async def keep_storage(self) -> None:
        """Many a single-page application keeps its token there."""
        with suppress(Error):  # the page is being replaced
            origin, areas = await self._page.evaluate(_READ_STORAGE)
            if len(json.dumps(areas)) <= _MOST_STORED:
                self._session.storage = self._session.storage | {origin: areas}

    async def goes_to_login(self) -> bool:
        with suppress(Error):
            url = await self._page.evaluate("window.__hotspiderGoesTo ?? location.href")
            return leaves_for_login(self._request, url)
        return False

    async def fill_in(self, typing: Typing) -> bool:
        """Whether the form has gone afterwards. It may ask for one thing at a time."""
        if not typing.values:
            return True
        self._session.login_page, latest = self._page.url, None
        scope = await self._form_with(typing.values)
        for name, value in typing.values.items():
            field = _field(scope, name)
            if latest and not await field.count():
                await self._send(latest, typing)
            await self._wait_for(field, name)
            typing.check_host(self._page.url)
            if await field.evaluate("field => field.tagName") == "SELECT":
                await field.select_option(value)
            elif await field.get_attribute("type") in ("checkbox", "radio"):
                await field.set_checked(value.lower() not in ("", "0", "false", "no", "off"), force=True)
            else:
                await field.fill(value)
                latest = field
        assert latest
        await self._send(latest, typing)
        return not await latest.count()

    async def _form_with(self, names: Iterable[str]) -> Locator | Page:
        """Of the forms that have all these inputs, the one with the fewest others: not that to sign up."""
        forms = self._page.locator("form")
        for name in names:
            forms = forms.filter(has=_field(self._page, name))
        sizes = await forms.evaluate_all(
            "all => all.map(form => form.querySelectorAll('input:not([type=hidden])').length)"
        )
        return forms.nth(sizes.index(min(sizes))) if sizes else self._page

    async def _wait_for(self, field: Locator, name: str) -> None:
        for _ in range(_POLLS_FOR_INPUT):
            if await field.count():
                return
            await self._page.wait_for_timeout(_POLL_MS)
        advice = "Under `form`, give each input's name, id or placeholder."
        raise SourceError(Cause.LOGIN, f"{self._page.url} shows no input `{name}`.", advice)

    async def _send(self, field: Locator, typing: Typing) -> None:
        """Press the button that a person would. Enter would press the form's first, which may be Search."""
        buttons = self._page.locator(_BUTTONS).filter(visible=True)
        found = list(enumerate(await buttons.evaluate_all(_DESCRIBE, await field.element_handle())))
        # One without words, which submits nothing, is the eye that shows the password.
        after = [(index, one) for index, one in found if one["follows"] and one["words"]]
        choices = [(index, one) for index, one in found if one["submits"]]
        choices += [(index, one) for index, one in after if one["inForm"] and not one["submits"]]
        choices = choices or after
        await self._page.evaluate("window.__hotspider?.expectChange()")
        typing.before_sending()
        if choices:
            best = best_button([(one["words"], one["follows"]) for _, one in choices])
            await field.blur()  # some forms check an input as it is left
            await buttons.nth(choices[best][0]).dispatch_event("click")
        else:
            await field.press("Enter")
        await self._settle()
