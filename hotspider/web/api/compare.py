"""Comparisons and reports. Function names are public: they make the OpenAPI operation ids."""

import asyncio
from operator import attrgetter
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from hotspider.reports import MEDIA_TYPES, writer_of
from hotspider.reports.contents import gather_report
from hotspider.reports.wording import Wording
from hotspider.text.translation import Language
from hotspider.trends import comparison
from hotspider.trends.figures import Comparison, Step, SubjectEntry
from hotspider.trends.subjects import read_subjects
from hotspider.web.api.parameters import ChosenSources, CurrentPaging, RecentPeriod, Slice, time_of
from hotspider.web.context import FRESH_STORIES, CurrentContext

router = APIRouter(tags=["trends"], dependencies=FRESH_STORIES)

_SUBJECT = "A watch's name, or keywords with commas between, such as `苹果,Apple,-烤奶`. Repeat it for each."
Subjects = Annotated[list[str], Query(description=_SUBJECT)]
By = Annotated[Step | None, Query(description="`day` or `hour`. Default: by hour for up to two days.")]
Hour = Annotated[str, Query(description="Only the step of a comparison by hour that starts at this time.")]


@router.get("/compare")
async def compare_subjects(
    context: CurrentContext, subject: Subjects, sources: ChosenSources, period: RecentPeriod, by: By = None
) -> Comparison:
    """Subjects side by side: in all, over time, by source, and against the period before."""
    subjects = read_subjects(subject, context.catalogue, least=1)
    return await comparison.compare(context.store, subjects, period, sources=sources, step=by)


@router.get("/compare/entries")
async def list_compared_entries(
    context: CurrentContext,
    paging: CurrentPaging,
    subject: Subjects,
    sources: ChosenSources,
    period: RecentPeriod,
    hour: Hour = "",
) -> Slice[SubjectEntry]:
    """The entries behind a comparison's figures, those with the most attention first."""
    subjects, start = read_subjects(subject, context.catalogue, least=1), time_of(hour, context)
    return paging.slice_all(
        await comparison.entries_behind(context.store, subjects, period, sources=sources, hour=start),
        attrgetter("subject", "id"),
    )


@router.get("/report.{format}", response_class=Response)
async def get_report(
    request: Request,
    context: CurrentContext,
    format: Literal["html", "xlsx", "md"],
    sources: ChosenSources,
    period: RecentPeriod,
    subject: Subjects = [],  # noqa: B006 (FastAPI copies it)
    by: By = None,
    lang: Annotated[Language, Query(description="`en` or `zh`.")] = Language.EN,
) -> Response:
    """A report to download, as `html`, `xlsx` or `md`."""
    subjects = read_subjects(subject, context.catalogue)
    chosen = [request.query_params.get(name, "") for name in ("tag", "sources")]
    report = await gather_report(context.store, subjects, period, sources=sources, step=by, chosen=chosen)
    words = Wording.of(lang, context.options.zone, context.catalogue)
    name = f"report-{words.time(report.period.since, '%Y-%m-%d')}.{format}"
    return Response(
        await asyncio.to_thread(writer_of(format), report, words),
        media_type=MEDIA_TYPES[format],
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
