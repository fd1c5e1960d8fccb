"""A report as Markdown, with GitHub's tables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote

from hotspider.reports import sentences, tables
from hotspider.reports.contents import Report
from hotspider.reports.tables import TEXT, LinkCell, ReportTable
from hotspider.reports.wording import METHOD, Wording, is_web_url, percent

_MARKUP = re.compile(r"[\\`*_\[\]<>|~$]|&(?=#?\w+;)|!(?=\[)")


def report_markdown(report: Report, words: Wording) -> str:
    blocks = [
        f"# {escaped(sentences.title(report, words))}",
        *map(escaped, sentences.findings(report, words)),
        *_accounts(report, words),
        "\n".join(
            f"- **{name}**{words.say(': ')}{escaped(text)}" for name, text in sentences.facts(report, words)
        ),
    ]
    if report.comparison:
        blocks += (_section(part, words) for part in tables.of_comparison(report.comparison, words))
        blocks += [f"## {words.say('How this is counted')}", words.say(METHOD)]
        if report.incomplete:
            named = (f"{words.source(one.source)} {percent(one.coverage)}" for one in report.incomplete)
            blocks.append(
                escaped(words.say("Crawled only in part: {sources}", sources=words.say(", ").join(named)))
            )
        other = replace(tables.top_threads(report, words), title=words.say("Other news of the period"))
        blocks.append(_section(other, words))
    else:
        parts = [part(report, words) for part in (tables.top_threads, tables.movers, tables.keywords)]
        blocks += (_section(part, words) for part in (*parts, tables.missing(report.sources, words)))
    return "\n\n".join(blocks) + "\n"


def escaped(text: str) -> str:
    """A site's text, so that it stays text inside a line or a cell."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _accounts(report: Report, words: Wording) -> Iterator[str]:
    for story in report.told:
        assert story.account
        cited = (LinkCell(words.source(one.source), one.url) for one in story.account.written_from)
        links = words.say(", ").join(_cell(one, one.text) for one in cited)
        mark = f"**{words.say('Written by a model')}**{words.say(': ')}"
        yield f"{mark}{escaped(story.account.texts[words.language])} ({links})"


def _section(table: ReportTable, words: Wording) -> str:
    lines = [[escaped(" ".join(name.split())) for name, _ in table.columns]]
    lines.append(["---" if kind is TEXT else "--:" for _, kind in table.columns])
    for row, texts in zip(table.rows, table.texts(words), strict=True):
        lines.append([_cell(value, text) for value, text in zip(row, texts, strict=True)])
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if table.rows else ""
    body = [one for one in (escaped(table.note), grid) if one] or [words.say("None in this period.")]
    return "\n\n".join([f"## {table.title}", *body])


def _cell(value: object, text: str) -> str:
    if isinstance(value, LinkCell) and value.url and is_web_url(value.url):
        return f"[{escaped(text)}]({quote(value.url, safe=':/?#&=%+,;@', errors='replace')})"
    return escaped(text)
