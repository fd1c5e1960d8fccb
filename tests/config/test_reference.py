"""The schema and the manual agree with the models."""

import re

import pytest
import yaml
from jsonschema import Draft202012Validator

from hotspider.config.catalogue import parse_source
from hotspider.config.files import bundled_files
from hotspider.config.schema import json_schema
from scripts.generated import GENERATED
from tests.config.samples import GOOD, SITE
from tests.docs.manual import EXAMPLES
from tests.project import ROOT


@pytest.fixture(scope="module")
def editor():
    schema = json_schema()
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    return lambda text: [error.message for error in validator.iter_errors(yaml.safe_load(text))]


@pytest.mark.parametrize("path", GENERATED)
def test_a_generated_file_is_current(path):
    assert (ROOT / path).read_text("utf-8") == GENERATED[path](), "run: python -m scripts.generated"


def test_bundled_files_point_to_the_schema_and_satisfy_it(editor):
    for file in bundled_files().values():
        text = file.read_text("utf-8")
        assert (file.parent / re.match(r"# yaml-language-server: \$schema=(.+)", text)[1]).is_file()
        assert not editor(text), file


def test_an_editor_accepts_the_manuals_examples(editor):
    for text in EXAMPLES.values():
        assert not editor(text), text


@pytest.mark.parametrize(
    "text",
    [
        GOOD + "render: auto\nrevisit: {min: 1m}\ntags: 996",
        SITE + "focus: {keywords: tea}\nsitemaps: false\nrevisit: {budget: 500}",
        "kind: watch\nmatch: [a, 996]\ndigest: 4h\ndownload: files\nnotify: json://localhost/",
    ],
)
def test_an_editor_accepts_short_forms(editor, text):
    parse_source(text, "hot")
    assert not editor(text)


@pytest.mark.parametrize(
    "text",
    [GOOD + "min_row: 1", GOOD + "delay: soon", GOOD + "  url: {ccs: a}", "rows: li", SITE + "rows: li"],
)
def test_an_editor_marks_mistakes(editor, text):
    assert editor(text)
