"""What a crawl shows on a terminal: live progress, then a summary."""

import logging
from time import monotonic
from typing import TYPE_CHECKING, Self, cast

from rich.console import RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text
from scrapy import signals
from scrapy.crawler import Crawler

from hotspider.cli.output import console, plain, span, table
from hotspider.lists.timetable import ListVisit
from hotspider.signals import list_visited
from hotspider.spiders.base import ConfiguredSpider
from hotspider.spiders.lists import ListSpider

if TYPE_CHECKING:
    from hotspider.spiders.sites import SiteSpider


class TerminalDisplay(logging.Handler):
    """Also the only log handler: it shows warnings and errors above the progress line."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(logging.WARNING)
        self._spider = cast(ConfiguredSpider, crawler.spider)
        self._screen = console()
        self._spinner = Spinner("dots")
        self._began = monotonic()
        self._live = Live(console=self._screen, transient=True, refresh_per_second=4)
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._list_visited, list_visited)
        crawler.signals.connect(self._close, signals.engine_stopped)
        logging.root.addHandler(self)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def emit(self, record: logging.LogRecord) -> None:
        if not getattr(record, "shown", False):
            style = "red" if record.levelno >= logging.ERROR else "yellow"
            self._screen.print(plain(self.format(record)), style=style, soft_wrap=True)

    def __rich__(self) -> RenderableType:
        spider = self._spider
        progress = _list_progress(spider) if isinstance(spider, ListSpider) else self._site_progress()
        self._spinner.update(text=Text(plain(progress), no_wrap=True, overflow="ellipsis"))
        return self._spinner

    def _open(self) -> None:
        where = f"Configs: {self._spider.catalogue.location}\nDatabase: {self._spider.services.store}"
        self._screen.print(where, style="dim", soft_wrap=True)
        self._live.update(self)
        self._live.start()

    def _list_visited(self, visit: ListVisit) -> None:
        if self._spider.mode == "forever":
            at = visit.state.last_attempt
            clock = f"{at.astimezone(self._spider.services.options.zone):%H:%M:%S} " if at else ""
            self._screen.print(Text.assemble((clock, "dim"), plain(visit.source.name), "  ", _outcome(visit)))

    def _close(self) -> None:
        self._live.stop()
        spider = self._spider
        if spider.fatal:
            return
        if not isinstance(spider, ListSpider):
            self._show_site(cast("SiteSpider", spider))
        elif spider.mode != "forever":
            self._show_lists(spider)

    def _show_lists(self, spider: ListSpider) -> None:
        visits = [spider.visits[source.name] for source in spider.selected() if source.name in spider.visits]
        good = [visit for visit in visits if not visit.error]
        for visit in good:
            self._screen.print(f"\n{plain(visit.source.title or visit.source.name)}", style="bold cyan")
            self._screen.print(
                _top(visit, 10 if len(good) <= 2 else 5 if len(good) <= 8 else 3, self._screen.width)
            )
        if not visits:
            self._screen.print("Nothing was due." if spider.mode == "due" else "Nothing was read.")
            return
        lines = Table.grid(Column(), Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
        for visit in sorted(visits, key=lambda visit: bool(visit.error)):
            lines.add_row(_mark(visit), plain(visit.source.name), _outcome(visit))
        self._screen.print(Padding(lines, (1, 0)))
        degraded = sum(bool(visit.state.warnings and not visit.state.failures) for visit in visits)
        read = f"{len(good)} of {len(visits)} lists read in {span(monotonic() - self._began)}"
        self._screen.print(f"{read}; {degraded} degraded." if degraded else f"{read}.")

    def _site_progress(self) -> str:
        tally = cast("SiteSpider", self._spider).tally
        rate = tally.pages_read / (monotonic() - self._began)
        counts = "".join(f", {count:,} {outcome}" for outcome, count in list(tally.visited.items()))
        return f"{self._spider.name}: {tally.pages_read:,} pages at {rate:.1f} a second{counts}"

    def _show_site(self, spider: "SiteSpider") -> None:
        tally = spider.tally
        self._screen.print(
            f"\n{spider.name}: {tally.pages_read:,} pages in {span(monotonic() - self._began)}", style="bold"
        )
        for heading, counts in (("visited", tally.visited), ("skipped", +tally.skipped)):
            if counts:
                grid = table(Column(heading, justify="right"), "")
                for name, count in counts.most_common():
                    grid.add_row(f"{count:,}", name)
                self._screen.print(Padding(grid, (1, 0, 0, 0), expand=False))
        if tally.error:
            heading = "It is failing" if spider.status.error else "The last error"
            self._screen.print(f"\n{heading}: {plain(tally.error)}", style="red")
        for warning in () if spider.status.error else spider.status.warnings:
            self._screen.print(f"\nIt is degraded: {plain(warning)}", style="yellow")


def _list_progress(spider: ListSpider) -> str:
    names = [source.name for source in spider.selected()]
    if spider.mode == "forever":
        return f"Following {len(names)} lists. Ctrl-C stops."
    waiting = [name for name in names if name not in spider.visits]
    return f"{len(names) - len(waiting)} of {len(names)} lists. Waiting for {', '.join(waiting)}"


def _mark(visit: ListVisit) -> Text:
    if visit.state.failures:
        return Text("✗", "red")
    return Text("!", "yellow") if visit.state.warnings else Text("✓", "green")


def _outcome(visit: ListVisit) -> Text:
    warnings = [Text(plain(f"degraded: {warning}"), "yellow") for warning in visit.state.warnings]
    if visit.is_doubted:
        return Text("\n").join(warnings)
    if visit.snapshot and not visit.error:
        counts = Text(f"{len(visit.snapshot.entries):>4} rows {visit.new:>4} new {visit.seconds:>6.1f} s")
        return Text("\n").join([counts, *warnings])
    kept = f" The response is kept in {visit.kept_response}." if visit.kept_response else ""
    return Text(plain(f"{visit.error}{kept}"), "red")


def _top(visit: ListVisit, count: int, width: int) -> Table:
    title = Column(width=max(10, min(width, 100) - 19), no_wrap=True, overflow="ellipsis")
    grid = Table.grid(
        Column(justify="right", width=3),
        title,
        Column(justify="right", width=12, style="dim"),
        padding=(0, 1),
    )
    for entry in visit.snapshot.entries[:count] if visit.snapshot else ():
        grid.add_row(str(entry.rank), plain(entry.title), "" if entry.heat is None else f"{entry.heat:,.0f}")
    return grid
