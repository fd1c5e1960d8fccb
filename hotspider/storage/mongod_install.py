"""Installs mongod from conda-forge into the user's cache folder, once."""

import asyncio
import logging
import secrets
import sys
import time
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from filelock import FileLock
from python_socks.async_.asyncio import Proxy
from rattler import Channel, Client, Config, Gateway, VirtualPackage, install, solve
from rattler.install import InstallerReporter

from hotspider.config.proxies import proxy_for_library, without_credentials
from hotspider.errors import HotspiderError

logger = logging.getLogger(__name__)
# A data folder opens only under its own release series or the next, so raising this needs an upgrade step.
SERIES = "8.0"

_PROGRESS_STEPS = 10


def installed_mongod(mirror: str | None = None, series: str = SERIES) -> Path:
    """`mirror` is the URL of a copy of the conda-forge channel."""
    prefix = platformdirs.user_cache_path("hotspider") / f"mongodb-{series}"
    complete = prefix / ".complete"
    if not complete.exists():
        try:
            prefix.mkdir(parents=True, exist_ok=True)
            with FileLock(prefix.parent / "install.lock"):
                if not complete.exists():
                    _install(prefix, mirror, series)
                    complete.touch()
        except Exception as error:  # rattler's errors share no base class
            time.sleep(0.3)  # its threads abort the process if Python ends before they have let go of it
            reason = str(error).partition("\n")[0].rstrip(".")
            raise HotspiderError(
                f"MongoDB could not be installed from {'the mirror' if mirror else 'conda-forge'}: {reason}. "
                "Set HOTSPIDER_CONDA_MIRROR to a mirror of conda-forge that you can reach, "
                "MONGO_URI to a server, or HOTSPIDER_MONGOD to a mongod program."
            ) from None
    return prefix / ("Library/bin/mongod.exe" if sys.platform == "win32" else "bin/mongod")


def _install(prefix: Path, mirror: str | None, series: str) -> None:

    hint = "" if mirror else " If it is slow, set HOTSPIDER_CONDA_MIRROR to a mirror of conda-forge."
    logger.warning("Installing MongoDB %s into %s. This happens once.%s", series, prefix, hint)
    asyncio.run(install_package(f"mongodb {series}.*", mirror or "conda-forge", prefix))
    logger.warning("MongoDB is installed.")


async def install_package(spec: str, channel: str, prefix: Path) -> None:
    """Installs a conda package. Progress is logged, not drawn, to show in a job's log and beside a crawl."""
    async with _client_for(Channel(channel).base_url) as client:
        system, gateway = VirtualPackage.detect(), Gateway(client=client)
        records = await solve([channel], [spec], gateway=gateway, virtual_packages=system)
        size = sum(record.size or 0 for record in records)
        progress = _Progress(size)  # type: ignore[abstract]  # the other methods do nothing by default
        await install(records, prefix, show_progress=False, reporter=progress, client=client)


@asynccontextmanager
async def _client_for(url: str) -> AsyncIterator[Client | None]:
    """Rattler speaks no SOCKS, so it gets an HTTP proxy on loopback that leads into that one."""
    if not (proxy := proxy_for_library(url) or "").startswith("socks"):
        yield None
        return
    login = f"rattler:{secrets.token_hex()}"  # the machine's other users may not use it
    with closing(await asyncio.start_server(partial(_relay, proxy, login), "127.0.0.1")) as server:
        relay = f"http://{login}@127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield Client.from_config(Config.from_toml(f'[proxy-config]\nhttp = "{relay}"\nhttps = "{relay}"'))


async def _relay(proxy: str, login: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError, EOFError, asyncio.CancelledError):
        head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
        if b64encode(login.encode()).decode() not in head:
            return
        method, target, _ = head.split(" ", 2)
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        socks = Proxy.from_url(proxy.replace("socks5h", "socks5", 1), rdns=True)
        try:
            connection = await socks.connect(str(url.hostname), url.port or 80)
        except Exception as error:  # its errors share no base class
            logger.warning("The proxy %s failed: %s", without_credentials(proxy), error)
            return
        far_reader, far_writer = await asyncio.open_connection(sock=connection)
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        else:  # one request for each connection, so that only this head needs to become a server's
            lines = head.replace(f"http://{url.netloc}", "", 1).split("\r\n")[:-2]
            kept = [line for line in lines if not line.lower().startswith("proxy-")]
            far_writer.write("\r\n".join([*kept, "Connection: close", "", ""]).encode("latin-1"))
        await asyncio.gather(_pour(reader, far_writer), _pour(far_reader, writer))


async def _pour(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer):
        while data := await reader.read(65_536):
            writer.write(data)
            await writer.drain()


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
        if (step := received * _PROGRESS_STEPS // self._size) > self._step:
            self._step = step
            logger.warning("Downloaded %.0f of %.0f MB.", received / 1e6, self._size / 1e6)
