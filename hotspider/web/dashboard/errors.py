"""Shows what went wrong in a page as a page, with the way back."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from hotspider.errors import UsageError
from hotspider.storage.store import StoreFailure


class PageRoute(APIRoute):
    """For routes whose first parameter is the `CurrentView`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer = super().get_route_handler()

        async def answer_or_explain(request: Request) -> Response:
            try:
                return await answer(request)
            except HTTPException as error:
                status, message = error.status_code, error.detail
            except RequestValidationError as error:
                status, message = 400, " ".join(f"{one['loc'][-1]}: {one['msg']}." for one in error.errors())
            except (UsageError, StoreFailure) as error:
                if not hasattr(request.state, "view"):
                    raise
                store = request.state.view.context.store
                status, message = (
                    (400, str(error)) if isinstance(error, UsageError) else (503, store.explain(error))
                )
            page: Response = request.state.view.render("error", status, code=status, message=message)
            return page

        return answer_or_explain
