"""Comparing text the way that readers do."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import chain

SEAM = "\0"
"""In `plain` text, stands for something invisible. A word may run across it, or end there."""
INVISIBLE = (
    "\x01-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff"
)
"""The inside of a character class: controls, and what Unicode calls default-ignorable."""

_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_STOP_OF_INITIAL = re.compile(
    r"\.(?:(?<=(?<![a-z0-9])[a-z]\.)(?=[a-z](?![a-z0-9]))|(?<=(?<![a-z0-9])[a-z]\.[a-z]\.))", re.I | re.ASCII
)
_LOOKALIKES = {
    **dict.fromkeys("‘’‚‛′ʼʻʹ´`", "'"),
    **dict.fromkeys("“”„‟″«»「」『』〝〞", '"'),
    **dict.fromkeys("‐‒–—―−", "-"),
    **dict.fromkeys("•‧・∙⋅", "·"),
    **dict(zip("øØłŁđĐı⁄", "oOlLdDi/", strict=True)),
    "æ": "ae",
    "Æ": "Ae",
    "œ": "oe",
    "Œ": "Oe",
    "ß": "ss",
    "ẞ": "SS",
    "ς": "σ",
    # OpenCC tells these apart by the phrase or the region, so a keyword and its title could part ways.
    **dict(
        zip("著甦钜迳链画哩瞭锺衹幺藉沈坯𫫇俱覆彷苧", "着苏巨径炼划里了钟只么借沉坏恶具复仿苎", strict=True)
    ),
    **dict(zip("睪簷痺敍枱粧糭衞", "睾檐痹叙台妆粽卫", strict=True)),
}
_FIRST_HAN = "\u3400"
_HAN_BLOCKS = (range(0x3400, 0xA000), range(0xF900, 0xFB00), range(0x20000, 0x323B0))
_OTHER_BLOCKS = (range(1, 0x3400), range(0xA640, 0xA800), range(0xFB00, 0xFFF0), range(0x1D400, 0x1F300))


def fold(text: str) -> str:
    """`text` without its differences of case, width, and traditional or simplified characters.

    >>> fold("馬刺 ＡＩ")
    '马刺 ai'
    """
    return simplified(text).casefold()


def plain(text: str) -> str:
    """`text` without accents and typographic variants, and in simplified characters. Case stays.

    Each character is treated alone, but for the full stops of initials such as U.S., which become seams.

    >>> plain("Pokémon’s 馬刺 ＡＩ")
    "Pokemon's 马刺 AI"
    """
    return _STOP_OF_INITIAL.sub(SEAM, unicodedata.normalize("NFC", text.translate(_PLAIN)))


def bare(plain_text: str) -> str:
    """Without case and spaces too. Wherever a keyword is found, its bare form is in that of the text."""
    return plain_text.casefold().replace(" ", "").replace(SEAM, "")


@cache
def variants(*, han: bool) -> dict[str, str]:
    """For a piece of `bare` text, of up to two characters, the others that are written for it."""
    if han:
        characters = "".join(map(chr, chain(*_HAN_BLOCKS)))
        converted = _converter("t2s")(" ".join(characters)).split(" ")
        candidates = [one for one, simple in zip(characters, converted, strict=True) if one != simple]
    else:
        characters = "".join(map(chr, chain(*_OTHER_BLOCKS)))
        candidates = [one for one in characters if unicodedata.decomposition(one) or one.isspace()]
    found = defaultdict[str, str](str)
    for character in sorted({*candidates, *_LOOKALIKES}):
        meant = bare(plain(character))
        for piece in {meant[at : at + size] for at in range(len(meant)) for size in (1, 2)} or {""}:
            found[piece] += character
    return found


class _PlainCharacters(dict[int, str]):
    """A table for `str.translate` that is filled as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _INVISIBLE.match(character):
            text = SEAM
        elif character.isspace():
            text = " "
        else:
            text = _LOOKALIKES.get(character) or _ACCENTS.sub("", unicodedata.normalize("NFKD", character))
            if text >= _FIRST_HAN and unicodedata.name(text[0], "").startswith("CJK"):
                text = _converter("t2s")(text)
            text = "".join(_LOOKALIKES.get(one, one) for one in text)
            if text.isalnum() and text != character and not (character.isalpha() or character.isdecimal()):
                text = SEAM + text + SEAM  # ™ and ① are no part of the word beside them
        self[code] = text
        return text


_PLAIN = _PlainCharacters()


def simplified(text: str) -> str:
    """`fold`, but with its case."""
    return text if text.isascii() else _converter("t2s")(unicodedata.normalize("NFKC", _encodable(text)))


def spellings(word: str) -> set[str]:
    """The word as it is, and in simplified and traditional characters: for text that is too long to fold."""
    if word.isascii():
        return {word}
    return {word, *(_converter(name)(_encodable(word)) for name in ("t2s", "s2t", "s2tw"))}


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()  # OpenCC refuses lone surrogates


@cache
def _converter(name: str) -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC(name).convert
    return convert
