"""Scrapy commands that hotspider overrides."""

import gc
import sys
from types import TracebackType

_show_error = sys.excepthook


def _quiet_on_ctrl_c(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if issubclass(kind, KeyboardInterrupt):
        print("Interrupted. Run the command again to finish.", file=sys.stderr)
    else:
        _show_error(kind, error, trace)


# Scrapy handles Ctrl-C only once its reactor runs, and `scrapy` imports this package well before that.
sys.excepthook = _quiet_on_ctrl_c
# By default the collector runs after each 700 new objects: many times for each import, and each request.
gc.set_threshold(50_000)
