"""`scrapyd-deploy` runs this to build an egg with your sources, your code and hotspider."""

from setuptools import setup

from hotspider.deploy import fill_egg

fill_egg(setup(name="myproject", version="1.0", packages=[]))
