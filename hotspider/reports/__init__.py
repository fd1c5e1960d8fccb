"""Reports and comparisons, written out for people. `contents` gathers what they say."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from hotspider.errors import UsageError

if TYPE_CHECKING:
    from hotspider.reports.contents import Report
    from hotspider.reports.wording import Wording

MEDIA_TYPES = {
    "html": "text/html; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "md": "text/markdown; charset=utf-8",
}


def writer_of(suffix: str) -> Callable[["Report", "Wording"], bytes]:
    match suffix.lower().removeprefix("."):
        case "html" | "htm":
            from hotspider.reports.pages import report_html

            return lambda report, words: report_html(report, words).encode(errors="replace")
        case "md" | "markdown":
            from hotspider.reports.markdown import report_markdown

            return lambda report, words: report_markdown(report, words).encode(errors="replace")
        case "xlsx":
            from hotspider.reports.workbook import report_workbook

            return report_workbook
    raise UsageError("A report's name ends in .html, .xlsx or .md, such as week.html.")
