"""`scrapy crawl`, with a display for terminals and an exit status that says how it went."""

import argparse
import asyncio
import gc
import os
import sys
from contextlib import closing
from pathlib import Path

from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from scrapy.spiderloader import SpiderLoader

from hotspider.errors import HotspiderError
from hotspider.services import has_lost_items, is_chosen

_BAD_ENDS = (None, "start_error", "memusage_exceeded", "closespider_errorcount")


class Command(crawl.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--summary", action="store_true", help="show the result in place of the log, also when piped"
        )

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        settings = self.settings
        assert settings is not None
        if len(args) != 1:
            raise UsageError("Name one spider, such as `trending`. `scrapy list` shows them all.")
        for uri in map(str, settings.getdict("FEEDS")):
            if not (":" in uri or "%" in uri or _is_writable(Path(uri).absolute())):
                raise UsageError(f"Cannot write to {uri}.", print_help=False)
        # Scrapy would make this loop itself, and drop it unclosed when it finds that uvloop's is wanted.
        self._first_loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._first_loop)
        logging_is_chosen = any(
            is_chosen(settings, name) for name in ("LOG_ENABLED", "LOG_FILE", "LOG_LEVEL")
        )
        exports_to_screen = any(str(uri).startswith("stdout:") for uri in settings.getdict("FEEDS"))
        wants_display = (opts.summary or sys.stdout.isatty()) and not (logging_is_chosen or exports_to_screen)
        if wants_display and not set(args) & set(SpiderLoader(settings).list()):  # a user's own spider logs
            settings.set("LOG_ENABLED", False, "cmdline")
            settings["EXTENSIONS"].set("hotspider.cli.display.TerminalDisplay", 0, "cmdline")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            with closing(self._first_loop), closing(asyncio.get_event_loop()):
                self._crawl(args[0], opts.spargs)
        except HotspiderError as error:
            print(error, file=sys.stderr)
            self.exitcode = error.exit_status

    def _crawl(self, name: str, arguments: dict[str, str]) -> None:
        assert self.crawler_process
        crawler = self.crawler_process.create_crawler(name)
        crawl = self.crawler_process.crawl(crawler, **arguments)
        assert isinstance(crawl, asyncio.Task), "hotspider needs the asyncio reactor"
        gc.freeze()  # or the collector would now and then walk all that was imported
        self.crawler_process.start()
        if crawl.done():
            crawl.result()
        stats = crawler.stats.get_stats()
        export_failed = any(name.startswith("feedexport/failed_count") for name in stats)
        reason = stats.get("finish_reason")
        is_interrupted = reason == "shutdown" and getattr(crawler.spider, "mode", None) != "forever"
        ended_well = not (reason in _BAD_ENDS or is_interrupted or export_failed or has_lost_items(crawler))
        self.exitcode = getattr(crawler.spider, "exit_status", int)() if ended_well else 1


def _is_writable(file: Path) -> bool:
    """Scrapy would find out at each item, and still end with status 0."""
    nearest = next(path for path in (file, *file.parents) if os.access(path, os.F_OK))
    return nearest.is_dir() == (nearest != file) and os.access(nearest, os.W_OK)
