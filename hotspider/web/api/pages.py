"""Reading a page on request, exporting the stored ones, and forgetting a source."""

import tempfile
from collections.abc import Iterator
from typing import Annotated, BinaryIO, Literal, cast

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import StreamingResponse

from hotspider.errors import SourceError
from hotspider.pages.choice import PageChoice
from hotspider.pages.exporting import chosen_pages, write_pages, write_zip
from hotspider.pages.forgetting import Forgetting
from hotspider.pages.reading import ReadPage, read_page
from hotspider.storage.forgetting import Holdings
from hotspider.trends.exporting import Format
from hotspider.web.api.parameters import AnyPeriod
from hotspider.web.context import CurrentContext, CurrentEditor

router = APIRouter()

_MEDIA_TYPES = {
    "jsonl": "application/jsonl",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}

Address = Annotated[str, Query(max_length=8000, description="The address of a page or a PDF.")]


@router.get("/read", tags=["pages"])
async def read(context: CurrentContext, url: Address) -> ReadPage:
    """Fetch one page or PDF, and give its main content. Nothing is stored."""
    try:
        return await read_page(context.fetcher, url, public_only=not context.allow_private)
    except SourceError as error:
        raise HTTPException(502, str(error)) from None


@router.get("/pages.{format}", tags=["pages"], response_class=StreamingResponse)
async def export_pages(
    context: CurrentContext,
    format: Literal["jsonl", "csv", "xlsx", "zip"],
    period: AnyPeriod,
    source: Annotated[str, Query(description="Names of sources, with commas between. Default: all.")] = "",
) -> Response:
    """The stored pages as a file to download. A `zip` has a Markdown file for each."""
    pages = chosen_pages(
        context.store, await PageChoice.of(context.store, context.catalogue, [source]), period
    )
    # Written whole first, so that a failure is an error and not a file that ends early.
    file = cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115 (_pieces closes it)
    if format == "zip":
        await write_zip(file, pages)
    else:
        await write_pages(file, pages, Format(format), context.options.zone)
    headers = {
        "Content-Disposition": f'attachment; filename="pages.{format}"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_pieces(file), headers=headers, media_type=_MEDIA_TYPES[format])


@router.delete("/stored/{source}", tags=["editing"])
async def forget(
    editor: CurrentEditor,
    context: CurrentContext,
    source: str,
    url: Annotated[str | None, Query(description="A regex. Only the pages whose URL matches it.")] = None,
    dry_run: Annotated[bool, Query(description="Only count what would be deleted.")] = False,
) -> Holdings:
    """Delete what is stored of a source, for good, and say how much it was. Its config file stays."""
    plan = await Forgetting.plan(context.store, context.catalogue, source, url)
    if not dry_run:
        await plan.carry_out()
    return plan.holdings


def _pieces(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(2**18):
            yield piece
