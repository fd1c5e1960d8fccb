"""What a watch does about a match besides telling: download its files, then run the command."""

import asyncio
import logging
import os
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

from hotspider.config.catalogue import Catalogue
from hotspider.config.templates import TemplateContext
from hotspider.config.watches import Download, Watch
from hotspider.errors import Cause, HotspiderError, SourceError
from hotspider.fetching.fetcher import Fetcher
from hotspider.items import utc_now
from hotspider.processes import kill
from hotspider.storage.alerts import Alert, Alerts
from hotspider.storage.clock import is_ahead
from hotspider.watches.downloads import Downloads
from hotspider.watches.messages import one_line

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 12
FIRST_RETRY, LAST_RETRY = 5, 3600
_EAGER_ATTEMPTS = 3  # a new crawl makes these without waiting, as someone who runs it again expects
# A missing file or link is not among these: people often post first and upload later.
_HOPELESS = {Cause.ROBOTS, Cause.CRAWL_DELAY, Cause.TOO_LARGE, Cause.ADDRESS, Cause.REDIRECT}

# Programs read these as options (`-x`, vim's `+x`) or as a file of more arguments (`@x`).
_OPTION_MARKS = ("-", "+", "@")
_LAST_OUTPUT_KEPT = 200


class Actions:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._home = fetcher.options.output_path(Path())
        self._has_run: set[str] = set()

    async def run(self, watch: Watch, catalogue: Catalogue) -> float | None:
        """Do those that wait, one by one, and return the seconds until one is to be tried again."""
        alerts = Alerts(self._fetcher.store)
        waiting = await alerts.waiting_tasks(watch.name)
        for alert in waiting:
            is_eager = alert.attempts < _EAGER_ATTEMPTS and watch.name not in self._has_run
            if is_eager or not _seconds_to_retry(alert):
                await self._attempt(watch, catalogue, alert, alerts)
        self._has_run.add(watch.name)
        retries = [_seconds_to_retry(alert) for alert in waiting if alert.retry_at]
        return min(retries, default=None)

    async def _attempt(self, watch: Watch, catalogue: Catalogue, alert: Alert, alerts: Alerts) -> None:
        errors: list[Exception] = []
        downloads = None
        if watch.download:
            source = catalogue.lists.get(alert.source) or catalogue.sites.get(alert.source)
            downloads = Downloads(self._fetcher, watch.download, source, public_only=watch.public_only)
            errors += await self._download(downloads, watch.download, alert, alerts)
        alert.attempts += 1
        if alert.attempts < MAX_ATTEMPTS and any(map(_may_pass, errors)):
            alert.retry_at = utc_now() + timedelta(seconds=_pause_of(alert))
            outcome = "It will be tried again."
        else:
            if downloads:
                downloads.discard_parts(alert)
            errors += await self._run_hooks(watch, alert)
            alert.task, alert.retry_at = "failed" if errors else "done", None
            outcome = "It will not be tried again."
        alert.error = " ".join(dict.fromkeys(map(str, errors))) or None
        await alerts.save_task(alert)
        if errors:
            logger.warning("Watch %s, %r: %s %s", watch.name, alert.title, alert.error, outcome)

    async def _download(
        self, downloads: Downloads, download: Download, alert: Alert, alerts: Alerts
    ) -> list[Exception]:
        try:
            links = await downloads.links(alert)
        except SourceError as error:
            return [error]
        errors: list[Exception] = []
        if len(links) > download.max_files:
            message = f"Only the first {download.max_files} of {len(links)} files were taken (`max_files`)."
            errors.append(SourceError(Cause.TOO_LARGE, message))
        is_new_version = alert.kind == "page" and not download.links
        for url in links[: download.max_files]:
            if not is_new_version and await alerts.has_file(alert.watch, url):
                continue
            try:
                path = await downloads.save(alert, url)
            except (SourceError, OSError) as error:
                errors.append(error)
            else:
                alert.files.append({"url": url, "path": str(path)})
                await alerts.save_task(alert)
                logger.info("Watch %s: saved %s", alert.watch, path)
        return errors

    async def _run_hooks(self, watch: Watch, alert: Alert) -> list[Exception]:
        errors: list[Exception] = []
        files = [file["path"] for file in alert.files] if watch.download else [""]
        for file in files if watch.run else ():
            try:
                self._home.mkdir(parents=True, exist_ok=True)
                await run_hook(command(watch, alert, file), self._home, watch.run_timeout)
            except (HookError, SourceError) as error:
                errors.append(error)
        return errors


def _pause_of(alert: Alert) -> float:
    return min(LAST_RETRY, FIRST_RETRY * 3.0 ** (alert.attempts - 1))


def _seconds_to_retry(alert: Alert) -> float:
    if not alert.retry_at or is_ahead(alert.retry_at - timedelta(seconds=_pause_of(alert))):
        return 0
    return max(0, (alert.retry_at - utc_now()).total_seconds())


def _may_pass(error: Exception) -> bool:
    return not (isinstance(error, SourceError) and error.cause in _HOPELESS)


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
    """Runs a watch's `run` command. There is no shell."""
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
            output.seek(max(0, output.seek(0, os.SEEK_END) - _LAST_OUTPUT_KEPT))
            last_words = one_line(output.read().decode(errors="replace"))
            raise HookError(f"{arguments[0]} ended with status {status}. {last_words}".strip())
