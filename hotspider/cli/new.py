"""`hotspider new` and `hotspider repair`: write a config from what a page's structure shows."""

import difflib
import re
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from hotspider.cli.output import console, plain
from hotspider.cli.trial import print_entries, saved_reply, with_fetcher
from hotspider.config.catalogue import load_catalogue, parse_source
from hotspider.config.files import RESERVED_NAMES, check_name
from hotspider.config.lists import ListSource
from hotspider.config.options import Options
from hotspider.config.schema import SCHEMA_FILE
from hotspider.config.writing import config_text
from hotspider.config.yaml_text import decode_file
from hotspider.discovery.drafts import Drafts, Survey, draft_lists, draft_lists_at
from hotspider.discovery.evidence import FEWEST_ROWS, Examples
from hotspider.discovery.repair import can_be_repaired, is_healthy, repaired, trial_on
from hotspider.discovery.search import FoundList, find_list
from hotspider.errors import Cause, HotspiderError, SourceError, UsageError
from hotspider.fetching import runtime
from hotspider.items import Entry, utc_now
from hotspider.lists.reading import read_list
from hotspider.lists.requests import ListRequests
from hotspider.messages import Reply
from hotspider.parsing.rows import extract
from hotspider.parsing.urls import web_url
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import open_store

_ROWS_SHOWN = 8

File = Annotated[Path | None, typer.Option(help="Read this saved response instead of the site.")]
Example = Annotated[
    list[str] | None, typer.Option(help="A title that you can see in the list, or a part of one. Repeatable.")
]


def new(
    name: Annotated[str, typer.Argument(help="The source's name, and so its file's.")],
    url: Annotated[str, typer.Argument(help="The page, API or feed that has the list.")],
    file: File = None,
    example: Example = None,
    encoding: Annotated[str | None, typer.Option(help="Such as gbk, if the titles are garbled.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(help="One more field, as NAME=its text in any row. Repeatable.")
    ] = None,
    choose: Annotated[
        int | None, typer.Option(min=1, help="Take this one of the lists that it offered.")
    ] = None,
) -> None:
    """Write a working config for a list. Example: hotspider new news https://example.org/hot"""
    options = Options.from_environment()
    path, address = _free_path(name, options), _address(url)
    examples = Examples(example or (), columns=_columns(column or []))
    if file:
        drafts = draft_lists(saved_reply(file, address), examples, encoding=encoding)
    else:
        drafts = with_fetcher(
            options, lambda fetcher: draft_lists_at(address, fetcher, examples, encoding=encoding)
        )
    if not drafts:
        raise _no_list(file or address, examples)
    choices = [drafts.best, *drafts.runners_up]
    if (choose or 1) > len(choices):
        raise UsageError(f"--choose is {choose}, but the lists that were found end at {len(choices)}.")
    draft = choices[(choose or 1) - 1]
    text = config_text({"title": name, **draft.keys})
    source = parse_source(text, name)
    assert isinstance(source, ListSource)
    schema = (
        f"# yaml-language-server: $schema={SCHEMA_FILE}\n" if (path.parent / SCHEMA_FILE).is_file() else ""
    )
    _write(path, (schema + text).encode(), "xb")
    _say(text)
    _show(draft.entries, source, options)
    _say(f"Wrote {path}. Next: hotspider try {name}, or hotspider crawl {name}")
    if not (drafts.is_sure or choose):
        _show_doubts(drafts)


def repair(
    name: Annotated[str, typer.Argument(help="A list that has stopped matching.")],
    file: File = None,
    example: Example = None,
    yes: Annotated[bool, typer.Option("--yes", help="Accept the change without asking.")] = False,
) -> None:
    """Propose new selectors for a list whose site has changed. Example: hotspider repair github"""
    options = Options.from_environment()
    catalogue = load_catalogue(_config_dir(options))
    source, path = catalogue.find(name), Path(str(catalogue.files[name]))
    if not can_be_repaired(source):
        raise UsageError(f"{name} cannot be repaired: only a list that is read with selectors can.")
    examples = Examples(example or ())
    original = path.read_bytes()
    text = re.sub("\r\n?", "\n", decode_file(original).lstrip("\ufeff"))
    if is_healthy(source, entries := _entries_now(source, file, options), examples):
        _say(f"{name} gives {len(entries)} entries: nothing to repair. If they are wrong, add --example.")
        return
    earlier = runtime.run(_last_entries(name, options))
    last_titles = [entry.title for entry in earlier]
    examples = examples if example else Examples(last_titles, certain=False)
    finding, reply = _find(source, file, examples, options)
    trial = trial_on(reply, path, name)
    proposed = repaired(text, source, finding, reply, trial, earlier)
    entries = trial(proposed)
    if proposed == text or len(entries) < max(1, 1 if source.paging else source.min_rows):
        raise HotspiderError(
            f"The page has a list of {len(finding.entries)}, but new selectors alone do not mend {name}. "
            f"Check its `min_rows`, filters and other keys against these:\n{plain(config_text(finding.keys))}"
        )
    _show_diff(text, proposed, path)
    _show(entries, source, options)
    known = len({entry.title for entry in entries}.intersection(last_titles))
    _say(
        f"{known} of these titles were in the last good list."
        if known
        else "None of these titles is in a list stored before, so check that this is the right one."
    )
    if not (yes or typer.confirm(f"Change {path}?")):
        raise HotspiderError("Nothing was changed.")
    if path.read_bytes() != original:
        raise HotspiderError(f"{path} was edited meanwhile, so nothing was changed.")
    _write(path, (proposed.replace("\n", "\r\n") if b"\r" in original else proposed).encode(), "wb")
    _say(f"Changed {path}.")


def _config_dir(options: Options) -> Path:
    if not options.config_dir:
        raise UsageError(
            "There is no config folder here. Make one with `hotspider init DIR`, and work in DIR."
        )
    return options.config_dir


def _free_path(name: str, options: Options) -> Path:
    try:
        check_name(name)
    except ValueError:
        raise UsageError(
            f"A source cannot be called `{name}`. A name holds letters, digits, `_`, `-` and `.`, "
            f"and is none of: {', '.join(sorted(RESERVED_NAMES))}."
        ) from None
    path, catalogue = _config_dir(options) / f"{name}.yaml", load_catalogue(options.config_dir)
    taken = {problem.name: problem.file for problem in catalogue.problems} | catalogue.files
    if name in taken or path.exists():
        raise UsageError(
            f"{taken.get(name, path)} exists. Choose another name, or run `hotspider repair {name}`."
        )
    return path


def _address(url: str) -> str:
    whole = url.strip() if "://" in url else f"https://{url.strip()}"
    if not (address := web_url(whole)):
        raise UsageError(f"Expected an http or https URL, not `{url}`.")
    return address


def _entries_now(source: ListSource, file: Path | None, options: Options) -> list[Entry]:
    try:
        if file:
            return extract(source, saved_reply(file, "http://localhost/"), utc_now()).entries
        return with_fetcher(options, lambda fetcher: read_list(source, fetcher)).entries
    except SourceError as error:
        if error.cause in (Cause.TOO_FEW_ROWS, Cause.UNREADABLE, Cause.HTTP) or (source.render and not file):
            return []
        raise


async def _last_entries(name: str, options: Options) -> list[Entry]:
    async with open_store(options) as store:
        snapshot = await Snapshots(store).latest(name)
    return snapshot.entries if snapshot else []


def _find(
    source: ListSource, file: Path | None, examples: Examples, options: Options
) -> tuple[FoundList, Reply]:
    if file:
        reply = saved_reply(file, ListRequests(source, utc_now(), {}, public_only=False).page(0).url)
        finding = find_list(reply, examples, source.encoding)
        found = (finding, reply) if finding else None
    else:
        found = with_fetcher(options, lambda fetcher: Survey(source, fetcher, examples, may_move=False).run())
    if not found:
        raise _no_list(file or source.url, examples)
    return found


def _no_list(where: Path | str, examples: Examples) -> HotspiderError:
    wanted = "that has every --example" if examples.are_binding else f"of {FEWEST_ROWS} or more titles"
    advice = "" if examples.are_binding else ' If you can see one, add --example "one of its titles".'
    return HotspiderError(f"Found no list {wanted} in {where}. It may be empty, or a login page.{advice}")


def _columns(pairs: list[str]) -> dict[str, str]:
    columns = {name.strip(): text.strip() for name, _, text in (pair.partition("=") for pair in pairs)}
    if not all(name.isidentifier() and text for name, text in columns.items()):
        raise UsageError('--column takes a one-word name and its text in any row, as in "price=$12.50".')
    return columns


def _write(path: Path, data: bytes, mode: str) -> None:
    try:
        with path.open(mode) as file:
            file.write(data)
    except OSError as error:
        raise HotspiderError(f"Cannot write {path}: {error.strerror}.") from None


def _say(text: str, style: str = "") -> None:
    console().print(Text(plain(text), style), soft_wrap=True)


def _show(entries: list[Entry], source: ListSource, options: Options) -> None:
    print_entries(entries[:_ROWS_SHOWN], source, options)
    _say(f"{len(entries)} entries in all.")


def _show_doubts(drafts: Drafts) -> None:
    _say(f"\nCheck these entries, as this may be the wrong list. {' '.join(drafts.doubts)}", "yellow")
    for number, other in enumerate(drafts.runners_up, 2):
        titles = " | ".join(entry.title[:40] for entry in other.entries[:3])
        _say(f"  --choose {number} has {len(other.entries)} entries: {titles}")
    ways = "--choose or --example" if drafts.runners_up else "--example"
    _say(f"If it is wrong, delete the file and run this again with {ways}.")


def _show_diff(old: str, new: str, path: Path) -> None:
    for line in difflib.unified_diff(old.splitlines(), new.splitlines(), path.name, path.name, lineterm=""):
        _say(line, {"+": "green", "-": "red"}.get(line[0], ""))
    _say("")
