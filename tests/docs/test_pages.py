"""The manual is complete, and agrees with the code."""

import pkgutil
import re
import shlex
from operator import attrgetter

import pytest

from hotspider.config.options import Options
from hotspider.config.schema import json_schema
from scripts.reference import commands
from tests.docs.manual import FENCED, PAGES
from tests.project import ROOT

# A row of docs/reference/limits.md, and the constants that it states.
LIMITS = {
    "A file": "config.yaml_text MAX_BYTES MAX_DEPTH MAX_VALUES",
    "Redirects": "fetching.requests MAX_REDIRECTS",
    "A URL": "parsing.urls MAX_URL_LENGTH",
    "robots.txt": "parsing.robots MAX_ROBOTS_SIZE",
    "Crawl-delay": "fetching.robots MAX_CRAWL_DELAY",
    "Retry-After": "scheduling.pace MAX_REST",
    "Entries": "config.lists MAX_ENTRIES",
    "Follow-up requests": "lists.reading MAX_FOLLOW_UPS",
    "Matches of `rows` in a response, before filters": "parsing.rows MAX_MATCHES",
    "HTML that selectors read": "parsing.markup MAX_TAGS",
    "Parsing HTML or XML": "parsing.confinement MAX_SECONDS",
    "A PDF": "parsing.pdf MAX_PAGES MAX_SECONDS",
    "Links on a page": "parsing.page MAX_LINKS",
    "A sitemap": "parsing.sitemaps MAX_SITEMAP_SIZE MAX_SITEMAP_DEPTH",
    "Sitemap indexes within indexes": "sites.sitemaps MAX_NESTING",
    "A URL's shape": "sites.traps MAX_SEGMENTS MAX_REPEATS MAX_PARAMETERS",
    "Pages open at once": "fetching.browser.handler MOST_PAGES",
    "A text": "storage.values MAX_TEXT",
    "A snapshot": "storage.snapshots MAX_BYTES",
    "An imported line": "trends.importing MAX_LINE",
    "An imported CSV file": "trends.importing MAX_CSV_BYTES",
    "Subjects in a comparison": "trends.subjects MAX_SUBJECTS MAX_SUBJECT_LENGTH",
    "Days or hours in a comparison": "trends.comparison MAX_STEPS",
    "Rows of snapshots that the subjects match": "trends.subjects MAX_APPEARANCES",
    "An MCP answer": "mcp.lines MAX_BYTES",
    "Tries of a download": "watches.actions MAX_ATTEMPTS",
    "Time for a query": "query.limits HTTP_LIMITS.seconds LOCAL_LIMITS.seconds",
    "Rows in an answer or a sub-select": "query.limits HTTP_LIMITS.rows LOCAL_LIMITS.rows",
    "A statement or a variable": "query.limits MAX_LENGTH",
    "A posted form": "web.yql MAX_FORM_BYTES",
    "A slice of the API": "web.api.parameters MAX_LIMIT MAX_OFFSET",
}


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", PAGES[page]), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", PAGES[page]))
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_relative_links_and_anchors_resolve():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {ROOT / "README.md", *(target for target, _ in links(ROOT / "README.md"))} == set()


def test_every_key_setting_command_and_flag_is_described():
    """The generated pages are made of these descriptions."""
    described = {field.alias: field.description for field in Options.model_fields.values()}
    for model, schema in json_schema()["$defs"].items():
        described |= {f"{model}.{key}": one.get("description") for key, one in schema["properties"].items()}
    for name, command in commands().items():
        described |= {name: command.help, **{f"{name} {one.name}": one.help for one in command.params}}
    assert [name for name, description in described.items() if not description] == []


def test_every_setting_that_the_code_or_the_manual_names_exists():
    texts = [*PAGES.values(), *(path.read_text("utf-8") for path in (ROOT / "hotspider").rglob("*.py"))]
    named = set(re.findall(r"\b(?:HOTSPIDER|MONGO)_[A-Z_]+", "\n".join(texts)))
    assert named == set(Options.setting_names())


def test_the_commands_in_examples_exist_with_their_flags():
    known = commands()
    blocks = [
        code for text in PAGES.values() for kind, code in FENCED.findall(text) if kind in ("sh", "console")
    ]
    examples = re.findall(r"^(?:\$ )?hotspider (.+)", "".join(blocks), re.MULTILINE)
    assert examples
    for name, *words in (shlex.split(example, comments=True) for example in examples):
        flags = {flag for one in known[f"hotspider {name}"].params for flag in one.opts}
        assert name == "crawl" or {word for word in words if word.startswith("-")} <= flags, words


@pytest.mark.parametrize("row", LIMITS)
def test_a_stated_limit_is_the_codes(row):
    stated = re.search(rf"\| {re.escape(row)} \| (.+?) \|", PAGES[ROOT / "docs/reference/limits.md"])[1]
    numbers = [int(number) for number in re.findall(r"\d+", stated.replace(",", ""))]
    module, *names = LIMITS[row].split()
    for name in names:
        value = attrgetter(name)(pkgutil.resolve_name(f"hotspider.{module}"))
        assert any(value == number * unit for number in numbers for unit in (1, 2**10, 10**6, 2**20)), name


def test_both_readmes_give_the_same_examples_and_lead_to_the_same_pages():
    def content(name):
        examples = [re.sub(r" +#.*", "", code) for _, code in FENCED.findall(PAGES[ROOT / name])]
        return examples, {target for target, _ in links(ROOT / name) if target.parent != ROOT}

    assert content("README.zh.md") == content("README.md")
