"""The wheel, installed outside the checkout with only what it declares, for a user who is not root."""

import os
import pwd
import shutil
import subprocess
import sys
import warnings
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from hotspider.config.options import Options
from hotspider.storage.mongod_install import installed_mongod
from tests.project import ROOT

VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"
PIP = [sys.executable, "-m", "pip", "--quiet"]


def ordinary_user():
    """A Python, and the arguments of Popen that run it without root. Root's own may be closed to others."""
    own = Path(sys.executable).resolve()
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        for python in (own, Path("/usr/bin") / VERSION):
            with suppress(OSError, subprocess.CalledProcessError):
                subprocess.run([python, "-c", "import ssl"], cwd="/", check=True, **user)
                return python, user
        warnings.warn(f"Only root can run {VERSION} here, so the wheel is tried as root.", stacklevel=1)
    return own, {}


def build_wheel(folder):
    """In a copy, since building leaves files behind."""
    for name in ("hotspider", "spiders_config"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md"):
        shutil.copy(ROOT / name, folder)
    subprocess.run([*PIP, "wheel", "--no-deps", "--no-build-isolation", "."], cwd=folder, check=True)
    return next(folder.glob("*.whl"))


def link_or_copy(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(Path(source).resolve(), target)
    except OSError:
        shutil.copy2(source, target)


def needed_by(distribution, extras=(), seen=None):
    """Its dependencies and theirs, as they are installed here."""
    seen = {} if seen is None else seen
    for wanted in map(Requirement, distribution.requires or []):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            found = metadata.distribution(wanted.name)
            assert wanted.specifier.contains(found.version, prereleases=True), wanted
            if wanted.extras or found.name not in seen:
                seen[found.name] = found
                needed_by(found, wanted.extras, seen)
    return list(seen.values())


class Installation:
    """Dependencies and mongod are linked in from this machine, which is quicker than downloading them."""

    def __init__(self, folder):
        python, self.user = ordinary_user()
        environment, self.home = folder / "虚拟 环境", folder / "我的 家"
        subprocess.run([python, "-m", "venv", "--without-pip", environment], check=True)
        self.bin, packages = environment / "bin", environment / "lib" / VERSION / "site-packages"
        wheel = build_wheel(folder / "source")
        subprocess.run([*PIP, "--python", self.bin / "python", "install", "--no-deps", wheel], check=True)
        for distribution in needed_by(next(metadata.distributions(name="hotspider", path=[str(packages)]))):
            for file in distribution.files:
                if file.parts[0] != ".." and file.locate().exists():
                    link_or_copy(file.locate(), packages / file)
        mongod = installed_mongod()
        shutil.copytree(mongod.parents[1], folder / "mongodb", symlinks=True, copy_function=link_or_copy)
        self.home.mkdir()
        inherited = {*Options.setting_names(), "PYTHONPATH", "XDG_RUNTIME_DIR"} - {"HOTSPIDER_CHROMIUM"}
        self.env = {name: value for name, value in os.environ.items() if name not in inherited} | {
            "HOTSPIDER_DATA_DIR": str(self.home / "数据 文件"),
            "HOTSPIDER_MONGOD": str(folder / "mongodb/bin/mongod"),
        }
        if self.user:
            os.chown(self.home, self.user["user"], self.user["group"])
            self.env["HOME"] = str(self.home)

    def start(self, *arguments, folder="", **settings):
        return subprocess.Popen(
            [self.bin / "hotspider", *arguments],
            cwd=self.home / folder,
            env=self.env | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **self.user,
        )

    def run(self, *arguments, status=0, **keywords):
        """Gives stdout and stderr."""
        process = self.start(*arguments, **keywords)
        output, errors = process.communicate(timeout=120)
        assert process.returncode == status and "Traceback" not in errors, output + errors
        return output, errors
