"""`hotspider init`: a working folder."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from hotspider.config.catalogue import load_catalogue
from hotspider.config.files import bundled_files, bundled_folder, config_files, default_name
from hotspider.config.options import SETUP_PY, read_scrapy_cfg
from hotspider.config.schema import SCHEMA_FILE
from hotspider.errors import HotspiderError

_SCRAPY_CFG = """\
[settings]
default = myproject.settings

[deploy]
url = http://127.0.0.1:6800/
project = hotspider
"""
_SETTINGS = '''\
"""This project's Scrapy settings. Both `scrapy` and `hotspider` read them."""

from hotspider.settings import *  # noqa: F403

SPIDER_MODULES = ["myproject.spiders"]
NEWSPIDER_MODULE = "myproject.spiders"

# Your components run together with hotspider's, which you need not list.
# ITEM_PIPELINES = {"myproject.pipelines.MyPipeline": 300}
# DOWNLOADER_MIDDLEWARES = {"myproject.middlewares.MyDownloaderMiddleware": 543}
# SPIDER_MIDDLEWARES = {"myproject.middlewares.MySpiderMiddleware": 543}
'''
_HOW_TO_EDIT = """\
# This follows the bundled source, so upgrades bring its fixes. A key that you add overrides the
# bundled one, such as `enabled: {opposite}` or `revisit: 30m`. When this file was made, those were:
#
"""


def init(folder: Annotated[Path, typer.Argument(help="The folder to make or complete.")] = Path()) -> None:
    """Make a Scrapy project with an editable file for each bundled source. Example: hotspider init hot"""
    written = kept = 0
    folder = folder.expanduser()
    try:
        for path, text in _files(folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                kept += 1
            else:
                with path.open("x", encoding="utf-8") as file:
                    file.write(text)
                written += 1
    except OSError as error:
        raise HotspiderError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
    print(
        f"Wrote {written} of {written + kept} files in {folder.absolute()}"
        + ("; the rest were there." if kept else ".")
    )
    print(f"Next: cd {shlex.quote(str(folder))} && scrapy crawl trending")


def _files(folder: Path) -> Iterator[tuple[Path, str]]:
    config_dir, bundled = folder / "spiders_config", load_catalogue(None)
    yield folder / "scrapy.cfg", _SCRAPY_CFG
    yield folder / "setup.py", SETUP_PY
    # A scrapy.cfg that was already there may name other settings, and then nothing would read these.
    if read_scrapy_cfg(folder).get("settings", "default", fallback="") == "myproject.settings":
        yield folder / "myproject/settings.py", _SETTINGS
        yield folder / "myproject/__init__.py", ""
        yield folder / "myproject/spiders/__init__.py", ""
    yield config_dir / SCHEMA_FILE, (bundled_folder() / SCHEMA_FILE).read_text("utf-8")
    # The user may have moved a file to a subfolder, where a second one would repeat its name.
    present = {default_name(file): Path(str(file)) for file in config_files(config_dir)}
    for name, file in bundled_files().items():
        source = bundled.find(name)
        keys = [line for line in file.read_text("utf-8").splitlines() if "$schema" not in line]
        text = (
            f"# yaml-language-server: $schema={SCHEMA_FILE}\nextends: {name}\n"
            + ("" if source.kind == "list" else f"kind: {source.kind}\n")
            + "\n"
            + _HOW_TO_EDIT.format(opposite=str(not source.enabled).lower())
            + "".join(f"# {line}\n" for line in keys)
        )
        yield present.get(name, config_dir / f"{name}.yaml"), text
