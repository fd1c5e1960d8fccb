"""Checks each proxy that the environment or a source names."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import getproxies

from hotspider.config.proxies import parse_proxy, without_credentials
from hotspider.config.source import Source
from hotspider.doctor.findings import Finding
from hotspider.errors import Cause, SourceError

_CONNECT_SECONDS = 5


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
