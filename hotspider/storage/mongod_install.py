"""Installs mongod from conda-forge into the user's cache folder, once."""

import asyncio
import logging
import sys
import time
from pathlib import Path

import platformdirs
from filelock import FileLock

from hotspider.errors import HotspiderError

logger = logging.getLogger(__name__)

# A data folder opens only under its own release series or the next, so raising this needs an upgrade step.
SERIES = "8.0"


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
    from hotspider.storage.conda import install_package

    hint = "" if mirror else " If it is slow, set HOTSPIDER_CONDA_MIRROR to a mirror of conda-forge."
    logger.warning("Installing MongoDB %s into %s. This happens once.%s", series, prefix, hint)
    asyncio.run(install_package(f"mongodb {series}.*", mirror or "conda-forge", prefix))
    logger.warning("MongoDB is installed.")
