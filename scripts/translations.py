"""Brings hotspider/text/locale/zh.po in line with the code: python -m scripts.translations

It adds each new phrase with an empty translation, drops those that nothing says any more, and sorts the rest.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

import polib
from jinja2 import Environment, nodes

import hotspider
from hotspider.discovery.confirming import Doubt
from hotspider.editing.refusals import EditRefused
from hotspider.health.advice import PHRASES
from hotspider.web.dashboard.console import EXAMPLES

PACKAGE = Path(hotspider.__file__).parent
CATALOGUE = PACKAGE / "text/locale/zh.po"

_SPEAKERS = {
    "_",
    "say",
    "Translatable",
    *(one.__name__ for one in (EditRefused, *EditRefused.__subclasses__())),
}


def _texts() -> Iterator[tuple[str, bool]]:
    """Each literal text of the package, and whether it is plainly a phrase to translate."""
    yield from ((str(phrase), True) for phrase in (*EXAMPLES, *Doubt, *PHRASES))
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value, False
            elif isinstance(node, ast.Call) and node.args and _name(node.func, "id") in _SPEAKERS:
                first = node.args[0]
                choices = (first.body, first.orelse) if isinstance(first, ast.IfExp) else (first,)
                yield from ((one.value, True) for one in choices if isinstance(one, ast.Constant))
    for file in PACKAGE.glob("**/templates/*.html"):
        template = Environment().parse(file.read_text("utf-8"))
        yield from ((str(one.value), False) for one in template.find_all(nodes.Const))
        for call in template.find_all(nodes.Call):
            if call.args and _name(call.node, "name") in _SPEAKERS and isinstance(call.args[0], nodes.Const):
                yield call.args[0].value, True


def _name(function: object, plain: str) -> str:
    """Of a method, or else of a plain function, which Python's and Jinja's trees keep under two names."""
    return getattr(function, "attr", None) or getattr(function, plain, "")


def updated() -> polib.POFile:
    """A phrase that is said through a variable is added by hand, and stays while the code has its text."""
    old = polib.pofile(CATALOGUE.read_text("utf-8"))
    texts = set(_texts())
    written = {text for text, _ in texts}
    needed = {("", text) for text, is_phrase in texts if is_phrase}
    entries = {key: polib.POEntry(msgctxt=key[0] or None, msgid=key[1]) for key in needed}
    entries |= {(one.msgctxt or "", one.msgid): one for one in old if one.msgstr and one.msgid in written}
    new = polib.POFile(wrapwidth=0)
    new.header, new.metadata = old.header, old.metadata
    new.extend(entries[key] for key in sorted(entries))
    return new


if __name__ == "__main__":
    catalogue = updated()
    CATALOGUE.write_text(str(catalogue), "utf-8")
    for entry in catalogue.untranslated_entries():
        print(f"To translate in {CATALOGUE.name}: {entry.msgid}")
