"""Snapshots that wait on disk until MongoDB is back."""

import logging
import uuid
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC
from pathlib import Path

from bson import json_util

from hotspider.config.options import Options
from hotspider.files import atomic_write
from hotspider.items import Entry, Snapshot
from hotspider.storage.migrations import latest_format, migrate_waiting
from hotspider.storage.values import storable

logger = logging.getLogger(__name__)

_JSON = json_util.RELAXED_JSON_OPTIONS.with_options(tz_aware=True, tzinfo=UTC)


class Spool:
    """A file of extended JSON for each batch. They go by database name, as the URI may be at fault."""

    def __init__(self, options: Options) -> None:
        self.folder = options.data_dir / "waiting" / options.named_database

    def add(self, snapshots: list[Snapshot]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        name = f"{snapshots[0].taken_at:%Y%m%dT%H%M%S}-{uuid.uuid4().hex}"
        batch = [{**storable(asdict(one)), "format": latest_format()} for one in snapshots]
        with atomic_write(self.folder / f"{name}.json") as file:
            file.write(json_util.dumps(batch, json_options=_JSON).encode("ascii"))

    def batches(self, database: str) -> Iterator[tuple[Path, list[Snapshot]]]:
        """Oldest first, with those kept for the `database` that turned out to be in use.

        The caller deletes each file once its snapshots are stored.
        """
        paths = {*self.folder.glob("*.json"), *self.folder.with_name(database).glob("*.json")}
        for path in sorted(paths, key=lambda path: path.name):
            try:
                batch = json_util.loads(path.read_text("ascii"), json_options=_JSON)
                snapshots = [
                    Snapshot(one["source"], one["taken_at"], [Entry(**row) for row in one["entries"]])
                    for one in map(migrate_waiting, batch)
                ]
            except FileNotFoundError:
                continue  # another process has just stored it
            except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
                logger.warning("%s cannot be read, and is left where it is: %s", path, error)
                continue
            yield path, snapshots
