"""The `hotspider` commands use the settings module that `scrapy` would."""

import pytest

from tests.lists.crawls import configure, hot_list

OURS = "from hotspider.settings import *\n"


@pytest.fixture
def write_settings(project):
    def write(text):
        (project.folder / "scrapy.cfg").write_text("[settings]\ndefault = mine\nother = other\n")
        (project.folder / "mine.py").write_text(text)

    return write


def test_a_crawl_uses_the_module_that_scrapy_cfg_names(project, serve, write_settings):
    site = serve({"/": hot_list("One")})
    configure(project, "a", site.url)
    write_settings(f"{OURS}FEEDS = {{'out.jl': {{'format': 'jsonlines'}}}}")
    project.hotspider("crawl")
    assert "One" in (project.folder / "out.jl").read_text()


def test_other_commands_find_it_from_a_subfolder_without_importing_scrapy(project, write_settings):
    write_settings(f"{OURS}HOTSPIDER_CONFIG_DIR = {str(project.folder / 'elsewhere')!r}")
    (project.folder / "elsewhere").mkdir()
    del project.env["HOTSPIDER_CONFIG_DIR"]
    project.folder = project.config_dir
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = project.hotspider("check")
    assert "elsewhere: 0 lists" in result.stdout
    assert " pydantic\n" in result.stderr and " scrapy\n" not in result.stderr


@pytest.mark.parametrize("variable", ["SCRAPY_SETTINGS_MODULE", "SCRAPY_PROJECT"])
def test_the_environment_chooses_another_and_a_broken_one_is_named(project, write_settings, variable):
    write_settings(OURS)
    (project.folder / "other.py").write_text("ITEM_PIPELINES = {")
    project.env[variable] = "other"
    assert "Cannot import the settings module `other`" in project.hotspider("check", status=2).stderr


def test_the_settings_of_an_unrelated_scrapy_project_are_not_used(project, write_settings):
    write_settings("HOTSPIDER_LEASE = 'not ours'")
    assert project.hotspider("check").stderr.count("Ignoring the settings in `mine`") == 1
