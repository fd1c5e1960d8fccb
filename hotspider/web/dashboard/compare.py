"""The page that compares subjects, and that of the entries behind its figures."""

import asyncio
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from hotspider.config.values import split_at_commas
from hotspider.errors import UsageError
from hotspider.reports.pages import comparison_html
from hotspider.storage.snapshots import Snapshots
from hotspider.text.keywords import KeywordPattern
from hotspider.trends.comparison import entries_behind, stored_period
from hotspider.trends.figures import (
    Comparison,
    Figures,
    FiguresInStep,
    FiguresOnSource,
    KeywordForm,
    Step,
    SubjectFigures,
)
from hotspider.trends.scope import ALL_TIME, DAY, Period, day_of
from hotspider.trends.subjects import MAX_SUBJECTS, leaving_out, read_subject, read_subjects
from hotspider.web.api.compare import compare_subjects
from hotspider.web.api.parameters import ChosenSources, CurrentPaging, RecentPeriod, time_of
from hotspider.web.context import FRESH_STORIES_OR_NOTICE
from hotspider.web.dashboard.view import CurrentView, View

router = APIRouter(dependencies=FRESH_STORIES_OR_NOTICE)

_USUAL_DAYS = 7


@router.get("/compare")
async def compare(
    view: CurrentView,
    sources: ChosenSources,
    subject: Annotated[list[str], Query()] = [],  # noqa: B006 (FastAPI copies it)
    since: str = "",
    last: str = "",
    by: str = "",
    report: Literal["html", "xlsx", "md"] | None = None,
) -> Response:
    """`last` is the last day that counts, as people expect of a date picker. `report` downloads one."""
    context, names = view.context, [name for one in subject if (name := one.strip())]
    values: dict[str, Any] = {"names": names, "most": MAX_SUBJECTS, "error": None, "result": None}
    if not (newest := await Snapshots(context.store).last_time()):
        return view.render("compare", **values, days=None)
    end = min(time_of(last, context) or newest, newest)
    start = time_of(since, context) or day_of(end - (_USUAL_DAYS - 1) * DAY, view.zone).since
    days = [moment.astimezone(view.zone).date() for moment in (start, end)]
    last_day = day_of(end, view.zone)
    try:
        until = ALL_TIME.until if newest in last_day else last_day.until
        period = await stored_period(context.store, Period(start, until))
        if report:
            read_subjects(names, context.catalogue)  # so that a mistake is told beside the form
            times = {"since": period.since.isoformat(), "until": period.until.isoformat()}
            query = view.here(**times, last="", report="", lang=view.lang)
            return RedirectResponse(f"/api/v1/report.{report}{query}", 303)
        if names:
            found = await compare_subjects(
                context, names, sources, period, Step(by) if by in tuple(Step) else None
            )
            links = (
                partial(_entries_link, view, found),
                lambda story: f"/stories/{story.id}",
                partial(_without_link, view, names),
            )
            values["result"] = await asyncio.to_thread(comparison_html, found, view.words, *links)
    except UsageError as error:
        values["error"] = view.explain(error)
    return view.render("compare", 400 if values["error"] else 200, **values, days=days)


def _without_link(view: View, names: list[str], subject: SubjectFigures, form: KeywordForm) -> str:
    """Nothing for a form that would take all the others with it."""
    exactly = KeywordPattern(f'"{form.form}"')
    if all(exactly.is_in(other.form) for other in subject.forms):
        return ""
    narrowed = leaving_out(subject.name, [exactly.text])
    return "/compare" + view.here(subject=[narrowed if name == subject.name else name for name in names])


def _entries_link(view: View, found: Comparison, subject: SubjectFigures, figures: Figures) -> str:
    times, on_source = {"since": found.since, "until": found.until}, {}
    if isinstance(figures, FiguresOnSource):
        on_source = {"sources": figures.source, "tag": ""}
    elif isinstance(figures, FiguresInStep):
        is_hour = found.by is Step.HOUR and figures is not subject and figures is not subject.before
        times |= {"hour": figures.since} if is_hour else {"since": figures.since, "until": figures.until}
    choice = {name: moment.isoformat() for name, moment in times.items()} | on_source
    return "/compare/entries" + view.here(
        subject=subject.name, last="", by="", back=view.here()[1:], **choice
    )


@router.get("/compare/entries")
async def entries(
    view: CurrentView,
    paging: CurrentPaging,
    sources: ChosenSources,
    period: RecentPeriod,
    subject: str,
    hour: str = "",
    back: str = "",
    without: str = "",
) -> Response:
    """`back` is the query of the comparison. Words to go `without` lead there, and are left out."""
    asked = parse_qsl(back) or [("subject", subject)]
    if words := split_at_commas(without):
        narrowed = leaving_out(subject, words)
        asked = [
            (name, narrowed if (name, value.strip()) == ("subject", subject.strip()) else value)
            for name, value in asked
        ]
        return RedirectResponse(f"/compare?{urlencode(asked)}", 303)
    context, start = view.context, time_of(hour, view.context)
    read = read_subject(subject, context.catalogue)
    found = await entries_behind(context.store, [read], period, sources=sources, hour=start)
    shown = await stored_period(context.store, period)
    return view.render(
        "compare_entries",
        subject=read,
        found=paging.slice_all(found),
        paging=paging,
        count=len(found),
        when=view.words.step(start, Step.HOUR) if start else view.words.period(shown.since, shown.until),
        sources=sources or [],
        comparison=f"/compare?{urlencode(asked)}",
    )
