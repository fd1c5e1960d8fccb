"""What the crawls have stored: snapshots, entries, stories and pages."""

from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial

from hotspider.query.evaluation import GROUP_ROW, evaluate, passing
from hotspider.query.plan import Kind, Plan, make_plan
from hotspider.query.pushdown import split
from hotspider.query.session import WebAccess
from hotspider.query.syntax import ALWAYS, Cut, Select, Step
from hotspider.query.tables.base import Table, compute
from hotspider.query.values import Row
from hotspider.storage.snapshots import Snapshots
from hotspider.storage.tables import Nested, TableQuery, Tables
from hotspider.stories.grouping import update_stories

TEXT, NUMBER, TIME, ANY = Kind.TEXT, Kind.NUMBER, Kind.TIME, Kind.ANY


@dataclass(frozen=True, kw_only=True)
class StoredTable(Table):
    row_name: str
    id_column: str | None = None
    """The column that shows MongoDB's `_id`."""
    nested: Nested | None = None

    async def select(self, select: Select, session: WebAccess) -> list[Row]:
        plan = make_plan(replace(select, steps=_with_window(select)), self.schema)
        reads_event = self.name == "entries" and ("event" in plan.reads or not plan.columns)
        if (reads_event or self.name == "events") and await Snapshots(session.store).last_ungrouped():
            await update_stories(session.store, wait=True)  # a `once` crawl leaves that to its readers
        stored_names = {name: "_id" if name == self.id_column else name for name in self.schema or ()}
        selection, rest = split(plan, self.name, stored_names)
        if selection.is_grouped:
            stored_names = {name: name for name in selection.columns}
        columns = {name: stored for name, stored in stored_names.items() if stored in selection.columns}
        rows = await self._read(replace(selection, nested=self.nested), columns, rest, session)
        if selection.totals and not selection.groups and not rows:
            rest = replace(plan, where=ALWAYS)  # totals of no rows, for which MongoDB gives no row
        return await compute(partial(evaluate, rest, rows, session.limits.rows), session.limits)

    async def _read(
        self, selection: TableQuery, columns: dict[str, str], rest: Plan, session: WebAccess
    ) -> list[Row]:
        """The selection's rows, less those that `rest` would filter out or never reach."""
        name = GROUP_ROW if selection.is_grouped else self.row_name
        needed = _rows_needed(rest, session.limits.rows)
        if needed is not None and rest.where == ALWAYS and selection.limit is None:
            selection = replace(selection, limit=needed + 1)
        tables = Tables(session.store)
        rows: list[Row] = []
        async with aclosing(tables.read(selection, session.limits.seconds + 1)) as batches:
            async for documents, size in batches:
                batch = [{c: each.get(stored) for c, stored in columns.items()} for each in documents]
                if rest.where != ALWAYS and batch:
                    kept = await compute(partial(passing, rest, batch), session.limits)
                    size, batch = size * len(kept) // len(batch), [batch[n] for n in kept]
                session.spend_bytes(size)
                rows += (Row(name, fields) for fields in batch)
                if needed is not None and len(rows) > needed:
                    break
        return rows


def _with_window(select: Select) -> tuple[Step, ...]:
    """Nothing is fetched, so `table(offset, count)` is just a LIMIT."""
    return select.steps if select.window == Cut() else (select.window, *select.steps)


def _rows_needed(plan: Plan, max_rows: int) -> int | None:
    if plan.is_grouped:
        return None
    if not plan.steps:
        return max_rows
    return plan.steps[0].end if isinstance(plan.steps[0], Cut) else None


STORED_TABLES = [
    StoredTable(
        name="entries",
        row_name="entry",
        description="Every entry that a list has had, as it was last seen.",
        example="select source, title from entries where last_seen > '24h' order by best_rank limit 10",
        schema={
            **dict.fromkeys(("source", "key", "title", "url"), TEXT),
            **dict.fromkeys(("rank", "best_rank", "heat"), NUMBER),
            **dict.fromkeys(("first_seen", "last_seen", "published"), TIME),
            **dict.fromkeys(("id", "event"), TEXT),
            "extra": ANY,
        },
    ),
    StoredTable(
        name="snapshots",
        row_name="position",
        nested=Nested("entries", ("key", "title", "url", "id", "rank", "heat", "published", "extra")),
        description="Positions over time: a row for each entry in each snapshot of a list.",
        example="select taken_at, source, rank from snapshots where title like '%spurs%' limit 50",
        schema={
            "source": TEXT,
            "taken_at": TIME,
            "rank": NUMBER,
            **dict.fromkeys(("title", "url"), TEXT),
            "heat": NUMBER,
            "published": TIME,
            **dict.fromkeys(("id", "key"), TEXT),
            "extra": ANY,
        },
    ),
    StoredTable(
        name="events",
        row_name="event",
        id_column="id",
        description="Stories, each made of the entries whose `event` is its `id`.",
        example="select title, sources from events where last_seen > '24h' order by score desc limit 10",
        schema={
            **dict.fromkeys(("id", "title"), TEXT),
            **dict.fromkeys(("score", "size"), NUMBER),
            **dict.fromkeys(("first_seen", "last_seen"), TIME),
            "first_source": TEXT,
            "sources": ANY,
        },
    ),
    StoredTable(
        name="pages",
        row_name="page",
        description="The pages of crawled sites.",
        example="select url, title from pages where text like '%asyncio%' limit 10",
        schema={
            **dict.fromkeys(("source", "url", "title", "text", "markdown", "author"), TEXT),
            **dict.fromkeys(("depth", "status"), NUMBER),
            **dict.fromkeys(("published", "first_seen", "fetched_at", "changed_at"), TIME),
            "gone": ANY,
            "extra": ANY,
        },
    ),
]
