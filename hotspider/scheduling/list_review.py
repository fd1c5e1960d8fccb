"""What is made of a list's answer before its entries go through the pipelines."""

from dataclasses import replace
from datetime import datetime

from hotspider.config.lists import ListSource
from hotspider.items import Entry
from hotspider.parsing.text import looks_garbled
from hotspider.scheduling.entry_identity import keep_keys, restore
from hotspider.scheduling.list_checks import Verdict, is_uniform, judge
from hotspider.storage.sources import SourceState, Usual


def usual_of(source: ListSource, state: SourceState, earlier: list[Entry]) -> Usual:
    if state.extraction_id != source.extraction_id:
        return Usual()
    if state.usual or not (earlier and state.last_success):
        return state.usual or Usual()
    return judge(source, Usual(), earlier, [], state.last_success).usual


def review(
    source: ListSource,
    usual: Usual,
    entries: list[Entry],
    earlier: list[Entry],
    now: datetime,
    filtered: int = 0,
) -> Verdict:
    """Judge the entries, and mend them from `earlier`, so that a bad answer destroys nothing."""
    _forget_shared_link(usual, entries, earlier)
    verdict = judge(source, usual, entries, earlier, now, filtered)
    if verdict.doubt:
        return verdict
    loose = keep_keys(entries, earlier, source.key, usual.loose_params)
    # Yesterday's heat would pass for a measurement of today.
    restore(
        entries, earlier, (name for name in verdict.lost_fields if name != "heat" and name in usual.shares)
    )
    if verdict.warnings:
        titles = {entry.key: entry.title for entry in earlier}
        for entry in entries:
            if looks_garbled(entry.title):
                entry.title = titles.get(entry.key, entry.title)
    return replace(verdict, usual=replace(verdict.usual, loose_params=loose))


def _forget_shared_link(usual: Usual, entries: list[Entry], earlier: list[Entry]) -> None:
    """Rows that each had a link of their own, and now all lead to one page such as /login, have lost them."""
    links = [entry.url for entry in earlier if entry.url]
    if "url" in usual.shares and len(set(links)) >= len(links) * 0.9 and is_uniform(entries, "url"):
        for entry in entries:
            entry.url = None
