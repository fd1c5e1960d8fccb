"""Finds the sources in the egg that Scrapyd runs. hotspider.deploy puts them there."""

import os
import sys
import zipfile

from hotspider.errors import UsageError

SETUP_PY = '''\
"""`scrapyd-deploy` runs this to build an egg with your sources, your code and hotspider."""

from setuptools import setup

from hotspider.deploy import fill_egg

fill_egg(setup(name="myproject", version="1.0", packages=[]))
'''


def sources_in_egg(*, required: bool = False) -> zipfile.Path | None:
    """None outside Scrapyd. With `required`, an egg that has no sources is an error."""
    paths = sys.path if "SCRAPY_PROJECT" in os.environ else ()
    for egg in (zipfile.Path(path) for path in paths if path.endswith(".egg") and zipfile.is_zipfile(path)):
        if (points := egg / "EGG-INFO/entry_points.txt").exists() and "[scrapy]" in points.read_text("utf-8"):
            for folder in (egg / "spiders_config", egg / "hotspider/bundled"):
                if folder.exists():
                    return folder
            if required:
                advice = "Save this as setup.py beside scrapy.cfg, and deploy again"
                raise UsageError(f"The egg holds none of your sources. {advice}:\n\n{SETUP_PY}")
    return None
