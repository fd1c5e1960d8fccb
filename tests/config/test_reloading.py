import asyncio
import os

import pytest

from hotspider.config import catalogue
from hotspider.config.catalogue import load_catalogue


def source(title):
    return f"title: {title}\nurl: http://127.0.0.1:1/\nrows: li\nfields: {{title: .}}\n"


def edit_behind_the_link(folder):
    (folder / "a.yaml").resolve().write_text(source("new"))


def put_an_older_copy_back(folder):
    edit_behind_the_link(folder)
    os.utime(folder / "a.yaml", (1e9, 1e9))


def replace_the_folder(folder):
    folder.rename(folder.with_name("before"))
    folder.mkdir()
    (folder / "a.yaml").write_text(source("new"))


@pytest.mark.parametrize("edit", [edit_behind_the_link, put_an_older_copy_back, replace_the_folder])
def test_an_edit_is_reported_however_it_is_made_and_only_then(edit, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "_LOOK_EVERY", 0)
    folder = tmp_path / "configs"
    folder.mkdir()
    (tmp_path / "real.yaml").write_text(source("old"))
    (folder / "a.yaml").symlink_to(tmp_path / "real.yaml")
    (folder / "broken.yaml").write_text("url: [")
    looks = []

    def load(*arguments):
        looks.append(load_catalogue(*arguments))
        if len(looks) == 3:
            edit(folder)
        return looks[-1]

    async def first_edit():
        async with asyncio.timeout(10):
            return await anext(catalogue.catalogue_edits(folder, load_catalogue(folder)))

    monkeypatch.setattr(catalogue, "load_catalogue", load)
    assert asyncio.run(first_edit()).lists["a"].title == "new"
