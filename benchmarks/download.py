"""A watch downloads a large recording: peak memory against that of the same crawl with a tiny one."""

import argparse
import os
from itertools import repeat

from benchmarks.crawls import Installation, Measured
from benchmarks.workspace import workspace
from hotspider.demo.server import Answer, LocalSite

MEGABYTE = os.urandom(2**20)


def crawl(installation: Installation, megabytes: int) -> Measured:
    """One crawl that finds the post and saves its file."""
    size = megabytes * len(MEGABYTE)
    recording = Answer(repeat(MEGABYTE, megabytes), type="video/mp4", headers={"Content-Length": str(size)})
    forum = LocalSite({"/": '<li><a href="/game.mp4">马刺 全场录像</a></li>', "/game.mp4": recording})
    installation.write(
        "forum", f"url: {forum.url}/\nrows: li\nfields: {{title: a, url: a::attr(href)}}\ndelay: 0"
    )
    installation.write("spurs", "kind: watch\nmatch: 马刺\ndownload: saved")
    measured = installation.crawl("forum")
    forum.close()
    assert (installation.folder / "saved/game.mp4").stat().st_size == size
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024)
    sizes = (1, parser.parse_args().megabytes)
    with workspace() as options:
        small, large = results = [crawl(Installation(options), size) for size in sizes]
    for size, result in zip(sizes, results, strict=True):
        print(f"{size:>6} MB file: {result.seconds:5.1f} s, peak memory {result.megabytes:.0f} MB")
    print(f"Peak memory is {large.megabytes / small.megabytes:.2f} times that with the small file.")


if __name__ == "__main__":
    main()
