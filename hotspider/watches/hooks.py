"""Runs a watch's `run` command. There is no shell."""

import asyncio
import os
import subprocess
import tempfile
from pathlib import Path

from hotspider.config.templates import TemplateContext
from hotspider.config.watches import Watch
from hotspider.errors import HotspiderError
from hotspider.processes import kill
from hotspider.storage.alerts import Alert
from hotspider.watches.messages import one_line

# Programs read these as options (`-x`, vim's `+x`) or as a file of more arguments (`@x`).
_OPTION_MARKS = ("-", "+", "@")
_LAST_WORDS = 200


class HookError(HotspiderError):
    """The command did not end well."""


def command(watch: Watch, alert: Alert, file: str = "") -> list[str]:
    """The argument list. One that a site's text would turn into an option gets a space in front."""
    values = {
        "watch": watch.name,
        "source": alert.source,
        "title": one_line(alert.title),
        "url": alert.url or "",
        "file": file,
    }
    program, *templates = watch.run
    arguments = [os.path.expanduser(program)]  # noqa: PTH111  Path would drop the ./ of ./script
    for template in templates:
        text = TemplateContext(values).render(template).replace("\0", "")
        is_disguised = text.startswith(_OPTION_MARKS) and not template.startswith(_OPTION_MARKS)
        arguments.append(f" {text}" if is_disguised else text)
    return arguments


async def run_hook(arguments: list[str], folder: Path, timeout: float) -> None:
    with tempfile.TemporaryFile() as output:
        try:
            # Twisted's SIGCHLD handling and asyncio's subprocesses do not mix, so a thread waits.
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise HookError(f"{arguments[0]} could not be started: {error.strerror}.") from None
        try:
            status = await asyncio.to_thread(process.wait, timeout)
        except subprocess.TimeoutExpired:
            raise HookError(f"{arguments[0]} was stopped after {timeout:g} s (`run_timeout`).") from None
        finally:
            kill(process, with_children=True)
            process.wait()
        if status:
            output.seek(max(0, output.seek(0, os.SEEK_END) - _LAST_WORDS))
            last_words = one_line(output.read().decode(errors="replace"))
            raise HookError(f"{arguments[0]} ended with status {status}. {last_words}".strip())
