"""A report as one HTML file, and a comparison as a part of it or of the dashboard."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hotspider.reports.charts import COLOURS, attention_chart
from hotspider.reports.contents import Report
from hotspider.reports.sentences import facts, findings, rise_in_words, title, unnamed
from hotspider.reports.tables import MOST_FORMS, is_eventful
from hotspider.reports.wording import METHOD, Wording, is_web_url, link_of, percent
from hotspider.text.summaries import shortened
from hotspider.trends.figures import Comparison, Figures, KeywordForm, SubjectFigures

MAX_ENTRIES = 500
"""Of each subject, in an HTML report."""

EntriesLink = Callable[[SubjectFigures, Figures], str]
"""The address of the entries behind these figures of a subject."""


def html_templates(package: str) -> Environment:
    """Those of a package, set up so that what sites say stays text."""
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.tests["web_url"] = is_web_url
    templates.filters["shortened"] = shortened
    return templates


@cache
def _templates() -> Environment:
    templates = html_templates("hotspider.reports")
    templates.tests["eventful"] = is_eventful
    templates.filters["percent"] = percent
    templates.globals.update(
        colours=COLOURS,
        link_of=link_of,
        attention_chart=attention_chart,
        method=METHOD,
        zip=zip,
        most_forms=MOST_FORMS,
        unnamed=unnamed,
        rise_in_words=rise_in_words,
    )
    return templates


def style_sheet(name: str) -> Markup:
    return Markup((files("hotspider.reports") / "templates" / name).read_text("utf-8"))


def render(template: str, words: Wording, **values: Any) -> str:
    page = _templates().get_template(template)
    return page.render(words=words, _=words.say, style_sheet=style_sheet, **values)


def report_html(report: Report, words: Wording) -> str:
    names = [one.name for one in report.comparison.subjects] if report.comparison else []
    return render(
        "report.html",
        words,
        report=report,
        comparison=report.comparison,
        title=title(report, words),
        findings=findings(report, words),
        facts=facts(report, words),
        max_entries=MAX_ENTRIES,
        without_link=None,
        entries_link=lambda subject, _: f"#entries-{names.index(subject.name) + 1}",
        story_link=lambda story: story.url if is_web_url(story.url) else "",
    )


def comparison_html(
    comparison: Comparison,
    words: Wording,
    entries_link: EntriesLink,
    story_link: Callable[[Any], str],
    without_link: Callable[[SubjectFigures, KeywordForm], str],
) -> Markup:
    """It needs comparison.css. `without_link` gives the address of the comparison without a form, if any."""
    values = {"comparison": comparison, "entries_link": entries_link, "story_link": story_link}
    return Markup(render("comparison.html", words, without_link=without_link, **values))
