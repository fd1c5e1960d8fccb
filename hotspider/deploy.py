"""Puts a project into the egg that `scrapyd-deploy` builds. A project's setup.py calls this."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from hotspider.config.files import bundled_folder, config_files
from hotspider.config.options import OUR_SETTINGS, read_scrapy_cfg

_NEVER_SHIPPED = {"setup.py", "hotspider", "build", "dist", "tests"}
_ENTRY_MODULE = """\
import sys

# Scrapyd puts the egg last, where another version of hotspider on the node would hide ours.
sys.path.insert(0, __spec__.loader.archive)

from {settings} import *
"""


def fill_egg(distribution: Any, *, leave_out: Collection[str] = ()) -> None:
    """Add the project's sources and code, and hotspider itself, to the egg that `setup()` has built.

    `leave_out` names files and folders beside scrapy.cfg that the nodes do not need.
    """
    project = Path(distribution.script_name).absolute().parent
    settings = read_scrapy_cfg(project).get("settings", "default", fallback=OUR_SETTINGS)
    for path in (path for command, _, path in distribution.dist_files if command == "bdist_egg"):
        with ZipFile(path) as egg:
            contents = {name: egg.read(name) for name in egg.namelist()}
        contents |= {name.as_posix(): file.read_bytes() for name, file in _shipped(project, leave_out)}
        contents["hotspider_egg.py"] = _ENTRY_MODULE.format(settings=settings).encode()
        contents["EGG-INFO/entry_points.txt"] = b"[scrapy]\nsettings = hotspider_egg\n"
        # A package without __init__.py can be imported from a zip only if its folder has an entry.
        folders = {folder.as_posix() for name in contents for folder in Path(name).parents[:-1]}
        if (project / "spiders_config").is_dir():  # even an empty one replaces the bundled sources
            folders.add("spiders_config")
        with ZipFile(path, "w", ZIP_DEFLATED) as egg:
            for folder in sorted(folders):
                egg.mkdir(folder)
            for name, data in contents.items():
                egg.writestr(name, data)


def _shipped(project: Path, leave_out: Collection[str]) -> Iterator[tuple[Path, Path]]:
    """Each file's name in the egg, and the file."""
    ours, bundled = Path(__file__).parent, Path(str(bundled_folder()))
    yield from ((file.relative_to(ours.parent), file) for file in _code(ours))
    yield from ((file.relative_to(project), file) for file in _code(project, {*_NEVER_SHIPPED, *leave_out}))
    for name, folder in {"hotspider/bundled": bundled, "spiders_config": project / "spiders_config"}.items():
        for source in config_files(folder) if folder.is_dir() else ():
            yield name / (file := Path(str(source))).relative_to(folder), file


def _code(folder: Path, leave_out: Collection[str] | None = None, in_package: bool = False) -> Iterator[Path]:
    """Every module, and every file of a package. Downloads, exports and secrets lie outside packages."""
    in_package = in_package or (leave_out is None and (folder / "__init__.py").is_file())
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("__pycache__", *(leave_out or ())):
            continue
        if path.is_file() and (in_package or path.suffix == ".py"):
            yield path
        elif path.is_dir() and (in_package or _may_hold_modules(path)):
            yield from _code(path, in_package=in_package)


def _may_hold_modules(folder: Path) -> bool:
    is_environment = any(os.path.lexists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))
    return folder.name.isidentifier() and os.access(folder, os.R_OK | os.X_OK) and not is_environment
