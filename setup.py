"""Puts spiders_config/ into wheels and eggs, as hotspider/bundled/. The rest is in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithSources(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            bundled = Path(self.build_lib) / "hotspider" / "bundled"
            shutil.rmtree(bundled, ignore_errors=True)  # an earlier build may hold a file since removed
            shutil.copytree("spiders_config", bundled)


distribution = setup(cmdclass={"build_py": BuildWithSources})
if any(command == "bdist_egg" for command, *_ in distribution.dist_files):
    from hotspider.deploy import fill_egg  # only here, because a wheel is built without our dependencies

    fill_egg(distribution, leave_out=["benchmarks", "scripts"])
