"""A watch downloads a large recording: peak memory against that of the same crawl with a tiny one."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import repeat
from pathlib import Path

from hotspider.config.options import Options
from hotspider.demo.server import Answer, LocalSite
from hotspider.storage.mongod import PrivateMongod

MEGABYTE = os.urandom(2**20)


def crawl(folder: Path, mongo_uri: str, megabytes: int) -> tuple[float, float]:
    """The seconds and the peak resident megabytes of one crawl that finds the post and saves its file."""
    size = megabytes * len(MEGABYTE)
    recording = Answer(repeat(MEGABYTE, megabytes), type="video/mp4", headers={"Content-Length": str(size)})
    forum = LocalSite({"/": '<li><a href="/game.mp4">马刺 全场录像</a></li>', "/game.mp4": recording})
    folder.mkdir()
    fields = "{title: a, url: a::attr(href)}"
    (folder / "forum.yaml").write_text(f"url: {forum.url}/\nrows: li\nfields: {fields}\ndelay: 0")
    (folder / "spurs.yaml").write_text("kind: watch\nmatch: 马刺\ndownload: saved", encoding="utf-8")
    options = Options(
        config_dir=folder, data_dir=folder / "data", mongo_uri=mongo_uri, mongo_database=folder.name
    )
    environment = os.environ | {name: str(value) for name, value in options.as_settings().items()}
    command = [sys.executable, "-m", "hotspider", "crawl", "forum", "-L", "ERROR"]
    started = time.monotonic()
    _, _, usage = os.wait4(
        subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL).pid, 0
    )
    seconds = time.monotonic() - started
    forum.close()
    assert (folder / "saved/game.mp4").stat().st_size == size
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    large = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as scratch:
        mongod = PrivateMongod(Options(data_dir=Path(scratch)))
        try:
            uri = mongod.join()
            results = {size: crawl(Path(scratch, f"file{size}"), uri, size) for size in (1, large)}
        finally:
            mongod.stop()
    for size, (seconds, peak) in results.items():
        print(f"{size:>6} MB file: {seconds:5.1f} s, peak memory {peak:.0f} MB")
    print(f"Peak memory is {results[large][1] / results[1][1]:.2f} times that of the small file.")


if __name__ == "__main__":
    main()
