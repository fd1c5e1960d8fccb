"""A report as Markdown, with GitHub's tables."""

import re
from urllib.parse import quote

from hotspider.reports import tables
from hotspider.reports.contents import Report
from hotspider.reports.tables import TEXT, LinkCell, ReportTable
from hotspider.reports.wording import METHOD, Wording, is_web_url

_MARKUP = re.compile(r"[\\`*_\[\]<>|~$]|&(?=#?\w+;)|!(?=\[)")


def report_markdown(report: Report, words: Wording) -> str:
    parts = tables.of_comparison(report.comparison, words) if report.comparison else []
    parts += [part(report, words) for part in (tables.top_threads, tables.movers, tables.keywords)]
    parts.append(tables.missing(report.sources, words))
    heading = f"# {words.say('Trend report')}\n\n{words.period(report.period.since, report.period.until)}"
    sections = [f"{heading} ({escaped(str(words.zone))})", *(_section(part, words) for part in parts)]
    method = [f"## {words.say('How this is counted')}", words.say(METHOD)] if report.comparison else []
    return "\n\n".join([*sections, *method]) + "\n"


def escaped(text: str) -> str:
    """A site's text, so that it stays text inside a line or a cell."""
    return _MARKUP.sub(r"\\\g<0>", text)


def _section(table: ReportTable, words: Wording) -> str:
    lines = [[escaped(" ".join(name.split())) for name, _ in table.columns]]
    lines.append(["---" if kind is TEXT else "--:" for _, kind in table.columns])
    for row, texts in zip(table.rows, table.texts(words), strict=True):
        lines.append([_cell(value, text) for value, text in zip(row, texts, strict=True)])
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if table.rows else ""
    body = [one for one in (table.note, grid) if one] or [words.say("None in this period.")]
    return "\n\n".join([f"## {table.title}", *body])


def _cell(value: object, text: str) -> str:
    if isinstance(value, LinkCell) and value.url and is_web_url(value.url):
        return f"[{escaped(text)}]({quote(value.url, safe=':/?#&=%+,;@', errors='replace')})"
    return escaped(text)
