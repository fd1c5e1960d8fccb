"""The keys that hotspider adds to `Request.meta`. Where Scrapy has a key for the job, that one is used."""

SOURCE = "hotspider_source"
"""The config of the list or site. It gives the delay, the concurrency and the robots.txt exception."""

HEADERS = "hotspider_headers"
"""Headers for the URL's own host only: a redirect to another host goes without them."""

SECRETS = "hotspider_secrets"
"""Values that logs, errors and stored URLs must not show. Every request that hotspider makes has this key."""

VALIDATORS = "hotspider_validators"
"""What makes the request conditional."""

RENDER = "hotspider_render"
"""How to load the page in the browser."""

RENDERED = "hotspider_rendered"
"""Set by the browser: what it learnt beside the page itself, as a `Reply`."""

PUBLIC_ONLY = "hotspider_public_only"
"""Refuse to connect to a loopback, private or link-local address."""

SUBRESOURCE = "hotspider_subresource"
"""A page that is being rendered asked for this. It obeys robots.txt and back-off, but waits for no turn."""

PAGE_LOAD = "hotspider_page_load"
"""With `SUBRESOURCE`: a further navigation, which waits out the host's delay."""

ACCEPTS = "hotspider_accepts"
"""A function that is given a 2xx response's media type, and says whether its body is worth downloading."""

SAVE_TO = "hotspider_save_to"
"""Stream a 2xx body to this `PartFile`, and leave the response's body empty."""

HEAD_FIRST = "hotspider_head_first"
"""This HEAD request is followed by a GET, unless the type or the size is refused."""

MAY_SEND = "hotspider_may_send"
"""A function that says whether the site crawl that made the request still holds its host."""

SESSION = "hotspider_session"
"""Set for a source that has a `login`: the cookies and the token that the request goes with."""

TYPING = "hotspider_typing"
"""With `RENDER`: what to type into the login page."""

IS_LINK = "hotspider_is_link"
"""A site gave this URL. With credentials, neither it nor a redirect from it may name an action."""

STEP = "hotspider_step"
"""Which of a list's requests this is, and for which URL, so that its archive can be read again."""

ANSWER = "hotspider_answer"
"""The future through which a visit waits for the response."""

ARRIVALS = "hotspider_arrivals"
"""Set on the response: where its visit collects the items that leave the pipelines."""
