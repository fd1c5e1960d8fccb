"""Our own phrases in the reader's language. They are written in English, and translated in locale/*.po."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from importlib.resources import files

import polib


class Language(StrEnum):
    EN = "en"
    ZH = "zh"


def translate(language: str, english: str, values: Mapping[str, object], context: str | None = None) -> str:
    """`{n} site|{n} sites` gives the form that suits `n`.

    A translation made for `context`, the catalogue's `msgctxt`, goes before the general one.
    """
    known = translations(language)
    forms = (known.get((context, english)) or known.get((None, english)) or english).split("|")
    return forms[0 if values.get("n") == 1 else -1].format(**values)


@cache
def translations(language: str) -> dict[tuple[str | None, str], str]:
    """By context and English. The .po file itself is read, so there is no compiled one to go stale."""
    if language == Language.EN:
        return {}
    text = files("hotspider.text").joinpath(f"locale/{language}.po").read_text("utf-8")
    return {(entry.msgctxt, entry.msgid): entry.msgstr for entry in polib.pofile(text).translated_entries()}
