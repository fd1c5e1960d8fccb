"""Makes revisits conditional, so that an unchanged page costs the site a 304."""

from scrapy import Request

from hotspider import meta


class RevisitMiddleware:
    def process_request(self, request: Request) -> None:
        validators = request.meta.get(meta.VALIDATORS)
        # The validators of a page that is rendered say nothing of what its scripts fetch.
        if validators and request.method == "GET" and not request.meta.get(meta.RENDER):
            known = {"If-None-Match": validators.etag, "If-Modified-Since": validators.last_modified}
            for name, values in known.items():
                if values and (value := values.partition("\n")[0]).isprintable():
                    request.headers[name] = value
