"""`scrapy parse`, which shows what a page gives and stores none of it."""

import argparse

from scrapy.commands import parse
from scrapy.exceptions import UsageError


class Command(parse.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        """`-o` and `--pipelines` run the pipelines, and ours would take any page for the source's own."""
        from hotspider.pipelines.pages import PagePipeline
        from hotspider.pipelines.snapshots import SnapshotPipeline

        if opts.spider == "source":  # it becomes another spider, which would crawl as usual
            raise UsageError("Name the list or site itself: --spider=NAME.", print_help=False)
        assert self.settings is not None
        pipelines = self.settings.getdict("ITEM_PIPELINES") | {SnapshotPipeline: None, PagePipeline: None}
        self.settings.set("ITEM_PIPELINES", pipelines, "cmdline")
        super().run(args, opts)
