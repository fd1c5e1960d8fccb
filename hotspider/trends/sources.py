"""Sources, as people choose them."""

import re

from hotspider.config.values import did_you_mean
from hotspider.errors import UsageError
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.store import Store


async def chosen_sources(store: Store, names: list[str] | None, tags: list[str] | None) -> list[str] | None:
    """Those that are named or tagged so, or None for all. A stored source needs no config file."""
    names, tags = _split(names), _split(tags)
    if not names and not tags:
        return None
    known = await Snapshots(store).sources()
    if not tags and set(names) <= set(known):
        return names

    from hotspider.config.catalogue import load_catalogue

    lists = load_catalogue(store.options.config_dir).lists
    _check("source", names, {*known, *lists})
    _check("tag", tags, {tag for source in lists.values() for tag in source.tags})
    tagged = sorted(name for name, source in lists.items() if not set(tags).isdisjoint(source.tags))
    return list(dict.fromkeys([*names, *tagged]))


def _split(values: list[str] | None) -> list[str]:
    parts = (part.strip() for value in values or [] for part in re.split("[,，]", value))
    return list(dict.fromkeys(filter(None, parts)))


def _check(kind: str, asked: list[str], known: set[str]) -> None:
    for name in asked:
        if name not in known:
            raise UsageError(f"There is no {kind} `{name}`.{did_you_mean(name, known)}")
