"""Shows how far a long command has got."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from hotspider.cli.output import console

_SILENT_SECONDS, _SECONDS_BETWEEN_LINES = 20, 30


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the amount that is left. Without a terminal it prints lines."""
    from rich.progress import Progress

    errors, tell_at = console(stderr=True), monotonic() + _SILENT_SECONDS
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task(label, total=None)

        def show(left: int) -> None:
            nonlocal tell_at
            if progress.disable and monotonic() >= tell_at:
                errors.print(f"{label}: {left:,} to go.")
                tell_at = monotonic() + _SECONDS_BETWEEN_LINES
            total = max(left, progress.tasks[0].total or 0)
            progress.update(task, total=total, completed=total - left)

        yield show
