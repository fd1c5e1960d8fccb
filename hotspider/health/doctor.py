"""The checks of `hotspider doctor`: this machine, then the proxies, the sources and the channels."""

import asyncio
import platform
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit
from urllib.request import getproxies

import scrapy
from scrapy.crawler import Crawler

from hotspider import __version__
from hotspider.config.catalogue import Catalogue
from hotspider.config.files import Described
from hotspider.config.lists import ListSource
from hotspider.config.options import Options
from hotspider.config.proxies import parse_proxy, without_credentials
from hotspider.config.sites import SiteSource
from hotspider.config.source import Source
from hotspider.config.templates import is_template
from hotspider.config.watches import Watch
from hotspider.errors import Cause, Notice, SourceError
from hotspider.fetching.fetcher import Fetches, open_fetcher
from hotspider.health.llm import model_report
from hotspider.health.responses import check_status
from hotspider.items import Entry, utc_now
from hotspider.lists.reading import read_list
from hotspider.llm.client import ModelAway, Unusable
from hotspider.llm.kinship import try_model
from hotspider.parsing.page import parse_page
from hotspider.services import Services
from hotspider.sites.requests import first_page_request
from hotspider.storage.server import OLDEST_SERIES, Server
from hotspider.storage.store import Store, StoreFailure
from hotspider.watches.channels.base import ChannelError
from hotspider.watches.channels.channel import Channel, channels_of

Part = Literal["machine", "config", "database", "browser", "proxy", "channel", "model", "source"]
Status = Literal["ok", "warning", "failed", "untried"]

_URL = re.compile(r"\b([a-z][a-z0-9+]*)://(?:[^\s/?#]*@)?([^\s/?#`]*)([^\s`]*?)(?=[.,;:)]*(?:[\s`]|$))")
_QUOTED = re.compile(r"`[^`]*`")
_HAS_PLAIN_HOST = ("http", "socks", "mongodb")

_LITTLE_SPACE = 10**9

_CONNECT_SECONDS = 5

UNREACHED = (Cause.NETWORK, Cause.TIMEOUT, Cause.ROBOTS_UNAVAILABLE)
_MOST_PAGES_TRIED = 2
_MOST_FOLLOW_UPS_TRIED = 3
_STALE_AFTER = timedelta(days=60)


@dataclass(frozen=True, slots=True)
class Finding:
    """The result of one check, in words that are safe to paste in public."""

    part: Part
    name: str
    status: Status
    message: str
    advice: str = ""
    cause: str | None = None
    """For a source that failed, as in `hotspider status`."""

    def made_public(self) -> "Finding":
        """The environment's secrets are masked already. One typed in a file may be in a URL or template."""
        message = _QUOTED.sub(lambda quote: "a template" if is_template(quote[0]) else quote[0], self.message)
        message, advice = _URL.sub(_only_origin, message), self.advice
        if len(home := str(Path.home())) > 1:
            message, advice = (
                re.sub(rf"{re.escape(home)}(?=[/\\])", "~", text) for text in (message, advice)
            )
        return replace(self, message=message, advice=advice)


async def examine(
    options: Options, catalogue: Catalogue, chosen: Sequence[Described], *, seconds: float, send: bool
) -> list[Finding]:
    """Use it within `runtime.run`. Each of the `chosen` sources gets that many `seconds`."""
    sources = [one for one in chosen if not isinstance(one, Watch)]
    watches = [one for one in chosen if isinstance(one, Watch)]
    store = Store(options)
    try:
        database = await check_database(store)
        async with open_fetcher(options, store) as fetcher:
            if database.status == "failed":  # waiting for it again would make the sources look slow
                Services.of(fetcher.crawler).optional_store.give_up(database.message)
            browser, channels, results = await asyncio.gather(
                check_browser(fetcher.crawler, [source.name for source in sources if source.render]),
                asyncio.gather(
                    *(check_channel(one, each, send=send) for one in watches for each in channels_of(one))
                ),
                asyncio.gather(*(check_source(source, fetcher, seconds) for source in sources)),
            )
        models = await check_model(store, catalogue) if database.status != "failed" else []
    finally:
        await store.close()
    proxies = await check_proxies(sources, results)
    findings = [*check_machine(options), *check_config(catalogue), database, browser, *proxies, *channels]
    return [finding.made_public() for finding in (*findings, *models, *results)]


async def check_model(store: Store, catalogue: Catalogue) -> list[Finding]:
    """A model that is set is asked one short question."""
    name = store.options.llm_model or "language model"
    try:
        if store.options.llm_url:
            await try_model(store)
    except (ModelAway, Unusable) as error:
        return [Finding("model", name, "failed", str(error), "Everything else works without it.")]
    if not (report := await model_report(store, catalogue)):
        return []
    usage, notices = report
    warnings = [Finding("model", name, "warning", one.message, one.advice or "") for one in notices]
    return warnings or [Finding("model", name, "ok", f"It answers. {usage}")]


def _only_origin(url: re.Match[str]) -> str:
    if not url[1].startswith(_HAS_PLAIN_HOST):  # a channel has its token where a host would be
        return f"{url[1]}://…"
    return f"{url[1]}://{url[2]}{url[3] if url[3] in ('', '/', '/robots.txt') else '/…'}"


def check_machine(options: Options) -> list[Finding]:
    """What is on the user's own side: the folders, the database and the browser."""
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


async def check_proxies(sources: Iterable[Source], results: list[Finding]) -> list[Finding]:
    """Only the proxy itself is contacted. Whether it passes requests on is told by the sources' `results`."""
    environment = getproxies()
    users = {
        environment[key]: f"{key.upper()}_PROXY" for key in ("all", "http", "https") if key in environment
    }
    for source in sources:
        with suppress(SourceError):  # the source's own check tells of an unset variable
            if source.proxy and (address := source.template_context().render(source.proxy).strip()):
                users.setdefault(address, source.name)
    refusals = [result for result in results if result.cause == Cause.PROXY]
    checks = await asyncio.gather(*(_check(address, name, refusals) for address, name in users.items()))
    return checks or [Finding("proxy", "none", "untried", "No proxy is set.")]


async def _check(address: str, name: str, refusals: list[Finding]) -> Finding:
    try:
        shown = without_credentials(parse_proxy(address))
    except ValueError as error:
        return Finding("proxy", name, "failed", "Its address is not valid.", f"It is {error}.")
    place = urlsplit(shown)
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            _, connection = await asyncio.open_connection(place.hostname, place.port)
    except OSError:
        advice = "Check that it is running, and its host and port."
        return Finding("proxy", name, "failed", f"{shown} cannot be reached.", advice)
    connection.close()
    if refusal := next((one for one in refusals if f"{shown} " in one.message), None):
        return Finding("proxy", name, "failed", refusal.message, refusal.advice)
    return Finding("proxy", name, "ok", f"{shown} takes connections.")


async def check_source(source: ListSource | SiteSource, fetcher: Fetches, seconds: float) -> Finding:
    """Reads each source once, through the same middlewares as a crawl, and stores none of it."""
    try:
        async with asyncio.timeout(seconds):
            if isinstance(source, ListSource):
                return await _check_list(source, fetcher)
            return await _check_site(source, fetcher)
    except SourceError as error:
        return Finding("source", source.name, "failed", error.message, _advice(error, source), error.cause)
    except TimeoutError:
        advice = "Its host may be slow, blocked, or ask for a long Crawl-delay. Try a longer --timeout."
        message = f"It had not finished after {seconds:g} s."
        return Finding("source", source.name, "failed", message, advice, Cause.TIMEOUT)
    except Exception as error:  # such as a fault in the user's own component; its text may hold anything
        advice = f"See the traceback of `hotspider try {source.name}`."
        message = f"It raised {type(error).__name__}."
        return Finding("source", source.name, "failed", message, advice, Cause.INTERNAL)


def _advice(error: SourceError, source: ListSource | SiteSource) -> str:
    if error.cause in UNREACHED:
        return "If the site is blocked where you are, give it a `proxy`. Otherwise try again later."
    return error.advice or f"See `hotspider try {source.name}`, or turn it off with `enabled: false`."


async def _check_list(source: ListSource, fetcher: Fetches) -> Finding:
    sample = _sample_of(source)
    result = await read_list(sample, fetcher)
    count = len(result.entries)
    message = f"{count} {'entry' if count == 1 else 'entries'}{'' if sample is source else ' in a sample'}."
    if warnings := [*result.warnings, *_staleness(result.entries)]:
        told = [warning.message for warning in warnings]
        advice = warnings[0].advice or f"See `hotspider try {source.name}`."
        return Finding("source", source.name, "warning", " ".join([message, *told]), advice)
    return Finding("source", source.name, "ok", message)


def _staleness(entries: list[Entry]) -> list[Notice]:
    """A feed that has been given up often goes on answering with its last items."""
    times = [entry.published for entry in entries if entry.published]
    if len(times) <= len(entries) / 2 or (age := utc_now() - max(times)) < _STALE_AFTER:
        return []
    message = f"The newest is {age.days // 30} months old, from {max(times):%Y-%m-%d}."
    return [Notice(message, "If the site has newer ones, look for the new address of its feed.")]


def _sample_of(source: ListSource) -> ListSource:
    """A list of many requests would take minutes, and its first few show whether it works."""
    cuts: dict[str, object] = {}
    if source.paging and source.paging.max_pages > _MOST_PAGES_TRIED:
        cuts["paging"] = source.paging.model_copy(update={"max_pages": _MOST_PAGES_TRIED})
    if source.follow:
        cuts["limit"] = min(source.limit or _MOST_FOLLOW_UPS_TRIED, _MOST_FOLLOW_UPS_TRIED)
    return source.model_copy(update=cuts | {"min_rows": min(source.min_rows, 1)}) if cuts else source


async def _check_site(source: SiteSource, fetcher: Fetches) -> Finding:
    reply = await fetcher.fetch(first_page_request(source))
    check_status(reply)
    page = await asyncio.to_thread(parse_page, reply, source)
    if page.looks_like_shell and not source.render:
        message = "Its first page is little but scripts."
        return Finding("source", source.name, "warning", message, "Give it `render: auto`.")
    return Finding("source", source.name, "ok", f"Its first page was read. Links: {len(page.links)}.")


async def check_channel(watch: Watch, channel: Channel, *, send: bool) -> Finding:
    """Checks the channels of a watch. People would see a message, so one is sent only when asked for."""
    name = f"{watch.name} {channel.id}"
    fault = await asyncio.to_thread(channel.fault)
    if not fault and not send:
        return Finding("channel", name, "untried", "Its address is valid. --send sends it a message.")
    if not fault:
        try:
            await channel.send(watch.name, "This is a test message from hotspider.")
            return Finding("channel", name, "ok", "It accepted a test message.")
        except ChannelError as error:
            fault = str(error)
    position = watch.notify.index(channel.template) + 1
    advice = f"Check address {position} of `notify`. Then: hotspider watch {watch.name} --test"
    return Finding("channel", name, "failed", fault, advice)
