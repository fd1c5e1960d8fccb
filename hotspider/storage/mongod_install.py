"""Installs mongod from conda-forge into the user's cache folder, once."""

import asyncio
import logging
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

from hotspider.errors import HotspiderError

logger = logging.getLogger(__name__)

# A data folder opens only under its own release series or the next, so raising this needs an upgrade step.
SERIES = "8.0"


def installed_mongod() -> Path:
    prefix = platformdirs.user_cache_path("hotspider") / f"mongodb-{SERIES}"
    complete = prefix / ".complete"
    if not complete.exists():
        try:
            prefix.mkdir(parents=True, exist_ok=True)
            with FileLock(prefix.parent / "install.lock"):
                if not complete.exists():
                    logger.warning("Installing MongoDB %s into %s. This happens once.", SERIES, prefix)
                    asyncio.run(_install(prefix))
                    complete.touch()
        except Exception as error:  # rattler's errors share no base class
            raise HotspiderError(
                f"MongoDB could not be installed from conda-forge: {str(error).splitlines()[0]}. "
                "Set MONGO_URI to a server, or HOTSPIDER_MONGOD to a mongod program."
            ) from None
    return prefix / ("Library/bin/mongod.exe" if sys.platform == "win32" else "bin/mongod")


async def _install(prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], [f"mongodb {SERIES}.*"], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)
