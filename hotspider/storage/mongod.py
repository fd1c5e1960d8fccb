"""The private mongod that all of a user's hotspider processes share when no MONGO_URI is set."""

import hashlib
import json
import logging
import os
import re
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from stat import S_IFDIR
from urllib.parse import quote

from filelock import FileLock

from hotspider.config.options import Options
from hotspider.errors import HotspiderError
from hotspider.storage.mongod_keeper import shut_down

logger = logging.getLogger(__name__)

_START_TIMEOUT = 120
_LOOK_EVERY, _RETRY_EVERY = 1.0, 5.0
_KEEPER_SECONDS = 3
_ROOM_FOR_INDEXES = 20  # MB. By default, mongod builds none with less than 500 free
_RELEASE_RATE = 10_000_000  # bytes a second. By default, mongod never gives freed memory back
_LEAST_CACHE, _MOST_CACHE = 64 * 2**20, 2**30
_SHORT_JOURNAL = "log=(file_max=10MB)"  # it keeps two or three such files, by default of 100 MB each
# By default, a write that takes a tenth of the cache is refused, and a snapshot may have 15 MB.
_ROOM_FOR_WRITES = "eviction_dirty_trigger=80,eviction_updates_trigger=80"
_UNIX = getattr(socket, "AF_UNIX", socket.AF_INET)
_PORT = re.compile(r"\d+")
# Socket paths are limited to about 100 bytes, and mongod splits --bind_ip at commas.
_USABLE_SOCKET_PATH = re.compile(r"[\w./-]{1,100}", re.ASCII)


class PrivateMongod:
    """Its address is the path of a Unix socket, or a loopback port where the platform has none."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.folder = options.data_dir / "mongodb"
        self._left: threading.Event | None = None

    def uri(self) -> str | None:
        """How to connect, if it is running."""
        with suppress(OSError):
            address = (self.folder / "address").read_text()
            # A copy of the folder has its original's address, but not the lock of its original's mongod.
            if _answers(address) and _is_locked(self.folder / "data" / "mongod.lock"):
                host = f"127.0.0.1:{address}" if _PORT.fullmatch(address) else quote(address, safe="")
                return f"mongodb://{host}"
        return None

    @property
    def was_stopped(self) -> bool:
        """By `stop`, so that it is not to come back by itself."""
        return (self.folder / "stop").exists()

    def join(self) -> str:
        """Start it unless it runs, keep it up until `leave`, and return its URI."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "start.lock"):
                (self.folder / "in-use").touch()
                uri = self.uri() or self._start()
        except OSError as error:
            raise HotspiderError(
                f"The private mongod cannot start: {error.strerror}: {error.filename}. "
                "Set HOTSPIDER_DATA_DIR to a folder that you can write to, or set MONGO_URI."
            ) from None
        if not self._left:
            self._left = threading.Event()
            threading.Thread(target=self._keep_up, args=[self._left], daemon=True).start()
        return uri

    def leave(self) -> None:
        if self._left:
            self._left.set()
            self._left = None

    def pin(self) -> str:
        """Start it, and keep it up until `stop`."""
        uri = self.join()
        (self.folder / "pinned").touch()
        self.leave()
        return uri

    def stop(self) -> bool:
        """Stop it and wait until it has gone. Returns whether it was running."""
        self.leave()
        if not self.folder.is_dir():
            return False
        with FileLock(self.folder / "start.lock"):
            was_running = self.uri() is not None
            (self.folder / "stop").touch()
            (self.folder / "pinned").unlink(missing_ok=True)
            if not self._wait_for_exit(_KEEPER_SECONDS) and (uri := self.uri()):
                shut_down(uri)  # its keeper has died
            self._wait_for_exit(_START_TIMEOUT)
        return was_running

    def _keep_up(self, left: threading.Event) -> None:
        """Tell the keeper that it is in use, and start it again if it has died."""
        complaint, is_wanted = None, True
        while not left.wait(_RETRY_EVERY if complaint else min(self._options.mongod_idle / 4, _LOOK_EVERY)):
            try:
                os.utime(self.folder / "in-use")
                is_up = self.uri() is not None
                is_wanted = (is_wanted or is_up) and not self.was_stopped
                if is_wanted and not is_up:
                    self._revive()
                complaint = None
            except FileNotFoundError:
                continue  # the data folder was deleted
            except (OSError, HotspiderError) as error:
                if not complaint:
                    logger.warning("The private mongod has died, and is being started again. %s", error)
                complaint = error

    def _revive(self) -> None:
        with FileLock(self.folder / "start.lock"):
            if not (self.uri() or self.was_stopped):
                self._start(is_revival=True)
                logger.warning("The private mongod had stopped, and was started again.")

    def _wait_for_exit(self, seconds: float, *, or_answer: bool = False) -> bool:
        """The keeper and mongod each hold a lock for as long as they live."""
        locks = (self.folder / "keeper.lock", self.folder / "data" / "mongod.lock")
        deadline = time.monotonic() + seconds
        while any(map(_is_locked, locks)):
            if time.monotonic() > deadline or (or_answer and self.uri()):
                return False
            time.sleep(0.05)
        return True

    def _start(self, *, is_revival: bool = False) -> str:
        from hotspider.storage.mongod_install import installed_mongod

        program = self._options.mongod or installed_mongod(self._options.conda_mirror)
        if not program.is_file():
            raise HotspiderError(f"The private mongod cannot start: there is no program at {program}.")
        if not self._wait_for_exit(_START_TIMEOUT, or_answer=True) and (uri := self.uri()):
            return uri  # its keeper has started it again
        for marker in () if is_revival else ("stop", "pinned"):
            (self.folder / marker).unlink(missing_ok=True)
        (self.folder / "data").mkdir(exist_ok=True)
        # Clients that wait know only the old address, and a full disk would lose it in the writing.
        old = (self.folder / "address").read_text() if is_revival else ""
        address = old if _PORT.fullmatch(old) else self._choose_address()
        if address != old:
            (self.folder / "address").write_text(address)
        keeper = self._launch(program, address)
        deadline = time.monotonic() + _START_TIMEOUT
        while keeper.poll() is None and time.monotonic() < deadline:
            if uri := self.uri():
                threading.Thread(target=keeper.wait, daemon=True).start()
                return uri
            (self.folder / "in-use").touch()  # a slow start is no disuse
            time.sleep(0.02)
        raise HotspiderError(f"The private mongod did not start{self._complaint()}. See {self._log}.")

    def _launch(self, program: Path, address: str) -> subprocess.Popen[bytes]:
        listen = ["--bind_ip", address, "--nounixsocket"]
        if _PORT.fullmatch(address):
            listen = ["--bind_ip", "127.0.0.1", "--port", address]
        # mongod's own flag for the cache goes no lower than 256 MB.
        engine = f"cache_size={cache_size(usable_memory())},{_ROOM_FOR_WRITES},{_SHORT_JOURNAL}"
        command = [
            *(str(program), *listen, "--dbpath", str(self.folder / "data"), "--quiet"),
            *("--wiredTigerEngineConfigString", engine, "--slowms", "5000"),
            *("--setParameter", "diagnosticDataCollectionEnabled=false"),
        ]
        if not self._options.mongod:  # another program may be too old to know this parameter
            command += ["--setParameter", f"indexBuildMinAvailableDiskSpaceMB={_ROOM_FOR_INDEXES}"]
            if sysconfig.get_platform() == "linux-x86_64":  # a build without TCMalloc would refuse to start
                command += ["--setParameter", f"tcmallocReleaseRate={_RELEASE_RATE}"]
        keeper = (files("hotspider.storage") / "mongod_keeper.py").read_text()
        with self._log.open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-I", "-c", keeper, self.folder, str(self._options.mongod_idle), *command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                start_new_session=True,
            )

    def _choose_address(self) -> str:
        if not hasattr(socket, "AF_UNIX"):
            with socket.create_server(("127.0.0.1", 0)) as probe:
                return str(probe.getsockname()[1])
        self.folder.chmod(0o700)
        path = str(self.folder / "db.sock")
        if _USABLE_SOCKET_PATH.fullmatch(path):
            return path
        # Named after this folder, so that a copy does not take over its original's socket.
        prefix = f"hotspider-{hashlib.sha256(bytes(self.folder.resolve())).hexdigest()[:12]}-"
        with suppress(OSError):  # clients that outlived a stop know only the old address
            old = Path((self.folder / "address").read_text())
            status = old.parent.lstat()
            is_private = (status.st_uid, status.st_mode) == (os.getuid(), S_IFDIR | 0o700)
            if is_private and old.match(f"/tmp/{prefix}*/db.sock"):
                return str(old)
        return f"{tempfile.mkdtemp(prefix=prefix, dir='/tmp')}/db.sock"

    @property
    def _log(self) -> Path:
        return self.folder / "mongod.log"

    def _complaint(self) -> str:
        for line in self._log.read_text(errors="replace").splitlines():
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                if record["s"] in ("E", "F"):
                    return f": {record.get('attr', {}).get('error', record['msg'])}"
        return ""


def cache_size(memory: int) -> int:
    """An eighth, since crawls and the server share the machine. The system's own cache uses what is left."""
    return min(max(memory // 8, _LEAST_CACHE), _MOST_CACHE)


def usable_memory(root: Path = Path("/")) -> int:
    """The machine's, or the lowest limit of the containers and services that this process is in."""
    limits = [sys.maxsize]
    with suppress(AttributeError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            name, group = "memory.limit_in_bytes" if controllers else "memory.max", Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    limits.append(int((root / "sys/fs/cgroup" / controllers / folder / name).read_text()))
    return min(limits)


def _answers(address: str) -> bool:
    is_port = _PORT.fullmatch(address)
    with socket.socket(socket.AF_INET if is_port else _UNIX) as probe:
        return probe.connect_ex(("127.0.0.1", int(address)) if is_port else address) == 0


def _is_locked(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return _is_held(path)
    return False


def _is_held(path: Path) -> bool:
    if sys.platform == "win32":
        try:  # mongod lets others only read it; its content stays after a crash, and proves nothing
            path.open("r+").close()
        except PermissionError:
            return True
        return False
    import fcntl

    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
