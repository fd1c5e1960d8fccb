"""Runs all the checks, those that wait for the network at once."""

import asyncio
from collections.abc import Sequence

from hotspider.config.catalogue import Catalogue
from hotspider.config.files import Described
from hotspider.config.options import Options
from hotspider.config.watches import Watch
from hotspider.doctor.channels import check_channel
from hotspider.doctor.findings import Finding
from hotspider.doctor.machine import check_browser, check_config, check_database, check_machine
from hotspider.doctor.proxies import check_proxies
from hotspider.doctor.sources import check_source
from hotspider.fetching.fetcher import open_fetcher
from hotspider.services import Services
from hotspider.storage.store import Store
from hotspider.watches.channels import channels_of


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
    finally:
        await store.close()
    proxies = await check_proxies(sources, results)
    findings = [*check_machine(options), *check_config(catalogue), database, browser, *proxies, *channels]
    return [finding.made_public() for finding in (*findings, *results)]
