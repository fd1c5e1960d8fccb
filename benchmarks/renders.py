"""Does memory stay flat over many renders, and is any process left? `python -m benchmarks.renders`"""

import argparse
import asyncio
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from hotspider.config.catalogue import parse_source
from hotspider.config.lists import ListSource
from hotspider.config.options import Options
from hotspider.demo.server import Answer, LocalSite
from hotspider.errors import SourceError
from hotspider.fetching import runtime
from hotspider.fetching.browser.handler import MOST_PAGES
from hotspider.fetching.fetcher import Fetcher, open_fetcher
from hotspider.fetching.requests import request_for
from hotspider.storage.mongod import PrivateMongod

ROWS = 50
FAILS_EVERY = 25
ALLOWED_GROWTH = 0.2
KEYS = "rows: li\nfields: {title: .}\ndelay: 0\nconcurrency: 4\nrender: {wait_for: li}"
PAGE = """<!doctype html><ul></ul><img src="/logo.png"><script>
window.ballast = new Array(500000).fill(Math.random());
document.cookie = `seen=${location.search.slice(1)}`;
fetch("/api" + location.search).then(reply => reply.json()).then(titles => {
  document.querySelector("ul").innerHTML = titles.map(title => `<li>${title}</li>`).join("");
});
</script>"""


def browser_processes() -> list[psutil.Process]:
    drivers = (child for child in psutil.Process().children() if "run-driver" in child.cmdline())
    return [process for driver in drivers for process in (driver, *driver.children(recursive=True))]


def megabytes(processes: list[psutil.Process]) -> float:
    """Proportional set size where there is one, since Chromium's processes share most of their pages."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 2**20


async def render_all(fetcher: Fetcher, source: ListSource, numbers: range) -> None:
    async def work() -> None:
        for number in queue:
            path = "loop" if number % FAILS_EVERY == 0 else f"?{number}"
            try:
                reply = await fetcher.fetch(
                    request_for(source.url + path, source=source, render=source.render)
                )
            except SourceError:
                assert path == "loop"
            else:
                assert reply.body.count(b"<li>Story") == ROWS

    queue = iter(numbers)
    await asyncio.gather(*(work() for _ in range(MOST_PAGES)))


async def measure(options: Options, site: LocalSite, renders: int) -> bool:
    source = parse_source(f"url: {site.url}/\n{KEYS}", "board")
    assert isinstance(source, ListSource)
    totals, step, started = [], renders // 5, time.monotonic()
    print("renders  crawler MB  browser MB  total MB")
    async with open_fetcher(options) as fetcher:
        for done in range(step, 5 * step + 1, step):
            await render_all(fetcher, source, range(done - step, done))
            site.hits.clear()
            await asyncio.sleep(1)  # the last pages' processes are still ending
            processes = browser_processes()
            crawler, browser = megabytes([psutil.Process()]), megabytes(processes)
            totals.append(crawler + browser)
            print(f"{done:7}  {crawler:10.0f}  {browser:10.0f}  {totals[-1]:8.0f}", flush=True)
    _, alive = psutil.wait_procs(processes, timeout=3)
    left = [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
    growth = totals[-1] / totals[0] - 1
    print(
        f"Memory after {5 * step} renders against {step}: {growth:+.1%} (target: within {ALLOWED_GROWTH:.0%})"
    )
    print(f"Processes left: {len(left)}. Renders a second: {5 * step / (time.monotonic() - started):.1f}")
    return growth <= ALLOWED_GROWTH and not left


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=int, default=500, help=f"one in {FAILS_EVERY} is made to fail")
    renders = parser.parse_args().renders
    titles = Answer.json([f"Story {number}" for number in range(ROWS)])
    site = LocalSite({"/": PAGE, "/api": titles, "/loop": Answer.redirect("/loop")})
    with tempfile.TemporaryDirectory() as folder:
        options = Options(data_dir=Path(folder))
        try:
            is_met = runtime.run(measure(options, site, renders))
        finally:
            PrivateMongod(options).stop()
            site.close()
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
