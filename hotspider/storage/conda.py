"""Installs a conda package. Progress is logged, not drawn, so it shows in a job's log and beside a crawl."""

import logging
from itertools import count
from pathlib import Path

from rattler import VirtualPackage, install, solve
from rattler.install import InstallerReporter

logger = logging.getLogger(__name__)

_STEPS = 10


async def install_package(spec: str, channel: str, prefix: Path) -> None:
    records = await solve([channel], [spec], virtual_packages=VirtualPackage.detect())
    size = sum(record.size or 0 for record in records)
    progress = _Progress(size)  # type: ignore[abstract]  # the other methods do nothing by default
    await install(records, prefix, show_progress=False, reporter=progress)


class _Progress(InstallerReporter):
    def __init__(self, size: int) -> None:
        self._size = max(size, 1)
        self._numbers = count()
        self._received: dict[int, int] = {}
        self._step = -1

    def on_download_start(self, cache_entry: int) -> int:
        return next(self._numbers)

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._received[download_idx] = progress
        received = sum(self._received.values())
        if (step := received * _STEPS // self._size) > self._step:
            self._step = step
            logger.warning("Downloaded %.0f of %.0f MB.", received / 1e6, self._size / 1e6)
