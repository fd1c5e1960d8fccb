"""Makes revisits conditional, so that an unchanged page costs the site a 304."""

from email.utils import mktime_tz, parsedate_tz
from time import time

from scrapy import Request

from hotspider import meta


class RevisitMiddleware:
    def process_request(self, request: Request) -> None:
        validators = request.meta.get(meta.VALIDATORS)
        # The validators of a page that is rendered say nothing of what its scripts fetch.
        if validators and request.method == "GET" and not request.meta.get(meta.RENDER):
            if validators.last_modified and _is_in_future(validators.last_modified):
                return
            known = {"If-None-Match": validators.etag, "If-Modified-Since": validators.last_modified}
            for name, values in known.items():
                if values and (value := values.partition("\n")[0]).isprintable():
                    request.headers[name] = value


def _is_in_future(date: str) -> bool:
    """Nothing is ever newer than such a date, so its server would say 304 for ever."""
    try:
        parts = parsedate_tz(date)
        return parts is not None and mktime_tz(parts) > time()
    except (ValueError, OverflowError):
        return True
