"""Checks of what is on the user's own side: the folders, the database and the browser."""

import platform
import shutil
import tempfile

import scrapy
from scrapy.crawler import Crawler

from hotspider import __version__
from hotspider.config.catalogue import Catalogue
from hotspider.config.options import Options
from hotspider.doctor.findings import Finding
from hotspider.errors import SourceError
from hotspider.storage.server import OLDEST_SERIES, Server
from hotspider.storage.store import Store, StoreFailure

_LITTLE_SPACE = 10**9


def check_machine(options: Options) -> list[Finding]:
    versions = (
        f"hotspider {__version__}, Scrapy {scrapy.__version__}, Python {platform.python_version()}, "
        f"{platform.system()} {platform.release()} on {platform.machine()}."
    )
    return [Finding("machine", "versions", "ok", versions), _check_data_folder(options)]


def _check_data_folder(options: Options) -> Finding:
    folder, advice = options.data_dir, "Mend that, or set HOTSPIDER_DATA_DIR to another folder."
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return Finding("machine", "data", "failed", f"Cannot write in {folder}: {error.strerror}.", advice)
    free = shutil.disk_usage(folder).free
    message = f"{folder} has {free / 1e9:.1f} GB free."
    if free < _LITTLE_SPACE:
        return Finding("machine", "data", "warning", message, "MongoDB stops when the disk is full.")
    return Finding("machine", "data", "ok", message)


def check_config(catalogue: Catalogue) -> list[Finding]:
    """A problem's own text is left out, because it may quote a line that holds a secret."""
    first_problems = {problem.file: problem for problem in reversed(catalogue.problems)}
    faults = [
        Finding(
            "config",
            problem.name,
            "failed",
            f"There is a mistake in {problem.file}, line {problem.line}.",
            f"See `hotspider check {problem.name}`.",
        )
        for problem in reversed(first_problems.values())
    ]
    return faults or [Finding("config", "files", "ok", f"Every file in {catalogue.location} is valid.")]


async def check_database(store: Store) -> Finding:
    try:
        version = await Server(store).version()
        await Server(store).try_writing()
        disk = await Server(store).disk_notice()
    except StoreFailure as error:
        advice = "Until this is mended, lists wait on disk, and sites cannot be crawled."
        return Finding("database", "MongoDB", "failed", store.explain(error), advice)
    if int(version.partition(".")[0]) < OLDEST_SERIES:
        message = f"Version {version} is too old: hotspider needs {OLDEST_SERIES}.0 or later."
        advice = "Upgrade the server, or unset MONGO_URI and HOTSPIDER_MONGOD to use the private one."
        return Finding("database", "MongoDB", "failed", message, advice)
    if disk:
        return Finding("database", "MongoDB", "warning", disk.message, disk.advice)
    return Finding("database", "MongoDB", "ok", f"Version {version}. Read and wrote {store}.")


async def check_browser(crawler: Crawler, needed_by: list[str]) -> Finding:
    """A fault is only a failure where a source has `render`."""
    from hotspider.fetching.browser.chromium import Chromium

    chromium = Chromium(crawler)
    try:
        await chromium.lend_page(lambda page: page.evaluate("0"))
    except Exception as error:  # Playwright raises a bare Exception when its driver has died
        if not needed_by:
            return Finding("browser", "Chromium", "untried", "It does not start, but no source needs it.")
        fault = error if isinstance(error, SourceError) else None
        message = fault.message if fault else f"It does not start: {str(error).splitlines()[0]}"
        advice = (fault and fault.advice) or "Set HOTSPIDER_CHROMIUM to the program of Chromium or Chrome."
        return Finding(
            "browser", "Chromium", "failed", f"{message} Needed by {', '.join(needed_by)}.", advice
        )
    finally:
        await chromium.close()
    return Finding(
        "browser", "Chromium", "ok", f"Version {chromium.browser.version} starts and runs a script."
    )
