import io
import re
import zipfile
from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode

import openpyxl
import pytest
from parsel import Selector

from hotspider.reports.wording import Wording
from hotspider.text.translation import translations
from tests.trends import samples
from tests.trends.three_days import CHIP, HOSTILE, MILK, PHONE, SINCE, snapshot


@pytest.fixture
def report(history, cli):
    def write(name, *more):
        cli("report", name, "小米", "华为", "=苹果,苹果", *SINCE, *more)
        return Path(name)

    return write


def test_the_page_needs_no_network_and_sites_text_stays_text(report):
    page = Selector(report("week.html", "--lang", "en").read_text())
    assert not page.css("script, img, [src], [onerror]") and page.css("link::attr(href)").getall() == [
        "data:,"
    ]
    assert {link[:5] for link in page.css("a::attr(href)").getall() if link[0] != "#"} == {"http:"}
    text = " ".join(page.css("body ::text").getall())
    for said in (HOSTILE, PHONE, "小米 got the most attention, with 50%", "2 lists have gaps", "03-01 22:00"):
        assert said in text
    assert len(page.css("svg.bars a rect")) == 5
    assert {link[1:] for link in page.css("a[href^='#']::attr(href)").getall()} <= set(
        page.css("::attr(id)").getall()
    )


def test_markdown_has_whole_tables(report):
    text = report("week.md", "--lang", "zh").read_text()
    assert "| 小米 | 50% | 3 | 2 | 66.0 | 1 |" in text and "| 2026-03-02 | 无数据 |" in text
    assert rf"[{PHONE}](http://news.example/%288%29)" in text
    assert r'\<img src=x onerror=alert(1)\> \| \[a\](javascript:x) \*b\* # c "d"' in text
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1


def test_the_workbook_has_typed_cells_links_and_charts(report):
    path = report("week.xlsx", "--lang", "en")
    book = openpyxl.load_workbook(path)
    assert [cell.value for cell in book["Subjects compared"][2]] == ["小米", 0.5, 3, 2, 66, 1, 44]
    days = list(book["By day"].values)
    assert days[2][0] == datetime.fromisoformat("2026-03-02") and set(days[2][1:-1]) == {None}
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f"]
    assert {HOSTILE, "=苹果"} <= {cell.value for cell in cells}
    assert {cell.hyperlink.target[:5] for cell in cells if cell.hyperlink} == {"http:"}
    assert sum("xl/charts/chart" in name for name in zipfile.ZipFile(path).namelist()) >= 3


@pytest.mark.parametrize("extension", ["html", "xlsx", "md"])
def test_a_report_begins_with_its_subjects_period_lists_and_filter(report, extension):
    path = report(f"week.{extension}", "--lang", "en", "--source", "north")
    if extension == "xlsx":
        first = " ".join(
            str(cell) for row in openpyxl.load_workbook(path).worksheets[0].values for cell in row
        )
    else:
        text = path.read_text()
        first = text.partition("## ")[0] if extension == "md" else Selector(text).css("header").get()
    for said in (
        "小米 had 1 entry on 1 list",
        "2026-03-01 00:00 to",
        "小米 · 华为 · =苹果,苹果",
        "Filter",
        "north",
    ):
        assert said in first
    assert "south" not in first and "天气转晴" not in first


def test_what_is_new_and_rising_is_at_the_end_of_the_period(db, cli):
    early, late = {2: MILK, 40: CHIP}, {1: CHIP, 2: MILK, 3: PHONE}
    db.add(*(snapshot("north", hour, early if hour < 20 else late) for hour in range(25)))
    cli("report", "day.md", "--lang", "en")
    movers = Path("day.md").read_text().partition("## New and rising")[2].partition("##")[0]
    assert re.findall(r"\| (new|rising) \| \[(\w+)", movers) == [("new", PHONE), ("rising", CHIP)]


@pytest.mark.parametrize("name", ["a.html", "a.md", "a.xlsx"])
def test_a_report_of_next_to_nothing(db, cli, name):
    db.add(snapshot("north", 0, {}))
    for subjects in ([], ["小米", "华为"]):
        assert "Wrote" in cli("report", name, *subjects, "--lang", "zh").err


def test_mistakes_write_no_file(project, cli):
    assert ".html, .xlsx or .md" in cli("report", "小米", "华为", status=2).err
    assert "Nothing is stored" in cli("report", "a.html", status=2).err
    assert not list(project.folder.glob("*.html"))


def test_the_dashboard_offers_the_same_reports(server, report):
    page = Selector(server.get("/compare", subject=["小米", "华为", "=苹果,苹果"], lang="zh").text)
    typed = [(one.attrib["name"], one.attrib["value"]) for one in page.css("form.subjects input[value]")]
    as_html, as_workbook, as_markdown = (
        server.get(server.get(f"/compare?{urlencode(typed)}&lang=zh&report={form}").headers["location"])
        for form in page.css("form.subjects button[name=report]::attr(value)").getall()
    )
    assert as_html.headers["content-disposition"] == 'attachment; filename="report-2026-03-01.html"'
    assert as_html.text == report("week.html", "--lang", "zh").read_text()
    assert as_markdown.text == report("week.md", "--lang", "zh").read_text()
    assert openpyxl.load_workbook(io.BytesIO(as_workbook.content)).sheetnames[0] == "主题对比"


@pytest.mark.parametrize("extension", ["html", "xlsx", "md"])
def test_the_phrases_that_are_said_through_variables_have_their_chinese(report, monkeypatch, extension):
    said, say = set(), Wording.say
    monkeypatch.setattr(
        Wording, "say", lambda words, text, **values: said.add(text) or say(words, text, **values)
    )
    report(f"week.{extension}", "--lang", "zh")
    assert said and said <= {english for _, english in translations("zh")}


@pytest.mark.parametrize("name", ["day.md", "day.html"])
def test_a_headline_links_to_the_page_that_has_it(db, cli, name):
    titles = {"zh": "Orbit17Pro 正式发布", "en": "Orbit 17 Pro review: a week with it"}
    db.add(*(samples.snapshot(one, 0, title, url=f"http://{one}.example/") for one, title in titles.items()))
    assert len(cli("events", "--json")) == 1
    for language in titles:
        cli("report", name, "--lang", language)
        assert set(re.findall(r"http://(\w+)\.example", Path(name).read_text())) == {language}


def test_how_usual_a_keyword_is_needs_a_past(db, cli):
    def usual():
        cli("report", "day.md", "--since", "2025-03-01", "--lang", "en")
        return re.search(r"\| 青川大桥\S* \| 3 \| (\S+) \|", Path("day.md").read_text())[1]

    db.add(samples.snapshot("north", 1, *samples.BRIDGE))
    assert usual() == "–"
    db.add(samples.snapshot("north", -30, *samples.ALONE))
    assert usual() == "0.0"
