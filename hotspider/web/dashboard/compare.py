"""The page that compares subjects, and that of the entries behind its figures."""

import asyncio
import datetime as dt
import re
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from hotspider.errors import UsageError
from hotspider.storage.snapshots import Snapshots
from hotspider.trends.comparison import entries_behind, stored_period
from hotspider.trends.figures import Figures, FiguresInStep, FiguresOnSource, Step, SubjectFigures
from hotspider.trends.periods import ALL_TIME, DAY, Period, day_of
from hotspider.trends.reports.pages import comparison_html
from hotspider.trends.reports.wording import Wording
from hotspider.watches.subjects import MAX_SUBJECTS, read_subject
from hotspider.web.api.choices import ChosenSources, RecentPeriod, time_of
from hotspider.web.api.compare import compare_subjects
from hotspider.web.api.paging import CurrentPaging
from hotspider.web.context import FRESH_STORIES
from hotspider.web.dashboard.view import CurrentView, View

router = APIRouter(dependencies=FRESH_STORIES)

_USUAL_DAYS = 7


@dataclass(slots=True)
class Addresses:
    """Links that keep the page's choices. A subject is a repeated parameter, which `View.here` would lose."""

    view: View

    def to(self, path: str, **changes: Any) -> str:
        asked = self.view.request.query_params
        kept = {name: asked.getlist(name) for name in asked if name not in ("lang", "theme", "offset")}
        return (
            f"{path}?{urlencode({n: v for n, v in (kept | changes).items() if v and v != ['']}, doseq=True)}"
        )


@router.get("/compare")
async def compare(
    view: CurrentView,
    sources: ChosenSources,
    subject: Annotated[list[str], Query()] = [],  # noqa: B006 (FastAPI copies it)
    since: str = "",
    last: str = "",
    by: str = "",
) -> Response:
    """`last` is the last day that counts, as people expect of a date picker."""
    context, names = view.context, [name for one in subject if (name := one.strip())]
    values: dict[str, Any] = {"names": names, "most": MAX_SUBJECTS, "error": None, "result": None}
    if not (newest := await Snapshots(context.store).last_time()):
        return view.render("compare", **values, period=None)
    end = min(time_of(last, context) or newest, newest)
    start = time_of(since, context) or day_of(end - (_USUAL_DAYS - 1) * DAY, view.zone).since
    days = [moment.astimezone(view.zone).date() for moment in (start, end)]
    addresses, period, last_day = Addresses(view), None, day_of(end, view.zone)
    try:
        until = ALL_TIME.until if newest in last_day else last_day.until
        period = await stored_period(context.store, Period(start, until))
        if names:
            values["result"] = await _comparison(addresses, names, sources, period, by)
    except UsageError as error:
        values["error"] = str(error)
    ends = (
        {"since": period.since.isoformat(), "until": period.until.isoformat(), "last": ""} if period else {}
    )
    downloads = {
        form: addresses.to(f"/api/v1/report.{form}", **ends, subject=names, lang=view.lang)
        for form in ("html", "xlsx", "md")
    }
    values |= {"period": period or ALL_TIME, "days": days, "downloads": downloads if period else {}}
    return view.render("compare", 400 if values["error"] else 200, **values)


async def _comparison(
    addresses: Addresses, names: list[str], sources: list[str] | None, period: Period, by: str
) -> str:
    view = addresses.view
    step = Step(by) if by in tuple(Step) else None
    found = await compare_subjects(view.context, names, sources, period, step)
    back = addresses.to("", subject=names).removeprefix("?")

    def entries_link(subject: SubjectFigures, figures: Figures) -> str:
        choice: dict[str, Any] = {"since": found.since, "until": found.until}
        if isinstance(figures, FiguresOnSource):
            choice |= {"sources": figures.source, "tag": ""}
        elif isinstance(figures, FiguresInStep):
            is_hour = found.by is Step.HOUR and figures is not subject and figures is not subject.before
            choice |= {"hour": figures.since} if is_hour else {"since": figures.since, "until": figures.until}
        choice = {
            name: one.isoformat() if isinstance(one, dt.datetime) else one for name, one in choice.items()
        }
        return addresses.to("/compare/entries", subject=subject.name, last="", by="", back=back, **choice)

    words = Wording.of(view.lang, view.zone, view.context.catalogue)
    return await asyncio.to_thread(
        comparison_html, found, words, entries_link, lambda one: f"/stories/{one.id}"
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
    if words := [word.strip() for word in re.split("[,，、]", without) if word.strip()]:
        narrowed = ",-".join([subject, *words])
        asked = [
            (name, narrowed if (name, value) == ("subject", subject) else value) for name, value in asked
        ]
        return RedirectResponse(f"/compare?{urlencode(asked)}", 303)
    context, start = view.context, time_of(hour, view.context)
    read = read_subject(subject, context.catalogue)
    found = await entries_behind(context.store, [read], period, sources=sources, hour=start)
    words_for = Wording.of(view.lang, view.zone, context.catalogue)
    shown = await stored_period(context.store, period)
    return view.render(
        "compare_entries",
        subject=read,
        found=paging.slice_all(found),
        paging=paging,
        count=len(found),
        when=words_for.step(start, Step.HOUR) if start else words_for.period(shown.since, shown.until),
        sources=sources or [],
        comparison=f"/compare?{urlencode(asked)}",
    )
