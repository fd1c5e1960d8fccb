"""Makes revisits conditional, so that an unchanged page costs the site a 304."""

from scrapy import Request

from hotspider.fetching.requests import call_of


class RevisitMiddleware:
    def process_request(self, request: Request) -> None:
        call = call_of(request)
        # A shell's validators say nothing of what its scripts fetch.
        if call.validators and request.method == "GET" and not call.render:
            known = {
                "If-None-Match": call.validators.etag,
                "If-Modified-Since": call.validators.last_modified,
            }
            for name, values in known.items():
                if values and (value := values.partition("\n")[0]).isprintable():
                    request.headers[name] = value
