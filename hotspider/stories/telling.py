"""Which entry's summary stands for a story."""

from collections.abc import Sequence

from hotspider.storage.entries import EntrySummary
from hotspider.text.words import as_headline, has_chinese, is_digest


def teller_of(entries: Sequence[EntrySummary], headline: str) -> EntrySummary | None:
    """The headline's own entry if it has a summary, or else the best ranked, in that language if one is."""

    def order(entry: EntrySummary) -> tuple[bool, bool, int, str]:
        is_foreign = has_chinese(entry.summary or "") != has_chinese(headline)
        return is_foreign, as_headline(entry.title) != as_headline(headline), entry.best_rank, entry.id

    # A digest's summary tells of its other news too.
    told = (one for one in entries if one.summary and (one.title == headline or not is_digest(one.title)))
    return min(told, key=order, default=None)
