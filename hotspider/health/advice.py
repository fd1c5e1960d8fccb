"""What went wrong, for someone who has only the dashboard: in plain words that name its buttons and boxes.

The messages that are stored, and that commands print, name keys and flags. A page folds them under these,
and an alert has these alone.
"""

import re

from hotspider.errors import Cause

_BY_CAUSE: dict[str, str] = {
    Cause.ADDRESS: "This address is on a private network. Whoever starts hotspider has to allow those.",
    Cause.BROWSER: "The page could not be opened in a browser to run its scripts.",
    Cause.CONFIG: "Something in its settings is not right.",
    Cause.CRAWL_DELAY: "The site asks for more time between visits than hotspider can wait.",
    Cause.HTTP: "The site refused the request. Open the address in your browser to check it.",
    Cause.IGNORED: "An extension on this server dropped the request.",
    Cause.INTERNAL: "hotspider itself went wrong. Please report the details.",
    Cause.LOGIN: "The site wants a login, and hotspider could not sign in.",
    Cause.NETWORK: "The site could not be reached. Check the address and your connection.",
    Cause.PIPELINE: "An extension on this server failed.",
    Cause.PROXY: "The proxy is not working.",
    Cause.RATE_LIMITED: "The site asked for fewer visits. hotspider waits, and then tries again.",
    Cause.REDIRECT: "The address leads on to one that cannot be followed. Check it in your browser.",
    Cause.ROBOTS: "The site does not allow robots to read this address. It may offer a feed instead.",
    Cause.ROBOTS_UNAVAILABLE: "The site is not answering, so hotspider cannot tell what it may read there.",
    Cause.TIMEOUT: "The site took too long to answer.",
    Cause.TOO_FEW_ROWS: "Too few rows were found. If the site has changed, press Repair under Sources.",
    Cause.TOO_LARGE: "The page is too large to read.",
    Cause.UNREADABLE: "What the site sent could not be read. If its text is garbled, fill in Encoding.",
    Cause.WRONG_TYPE: "The address leads to a kind of file that cannot be read.",
    "warning": "Something is missing or unusual.",
}
_BY_WORDING = {
    r"answer(ed|s HTTP) (404|410)\b": "There is no page at this address. It may have moved.",
    r"answer(ed|s HTTP) 40[13]\b": "The site turns hotspider away. It may want a login, or a real browser.",
    r"answer(ed|s HTTP) 5\d\d\b": "The site is having trouble. It may work again later.",
    r"^`changes\.within`": "The part that matters is no longer on the page. Press Edit, and click it again.",
    r"^`price` (is missing|gives nothing)": "The price is no longer found. Press Edit, and click it again.",
    r"disk has only (?P<size>\d+ MB) free": "The disk has only {size} free. Make room, or nothing is stored.",
    r"could not be read again|have never been read": "Many of its pages cannot be read.",
    r"^Most of its pages have just gone": "Most of its pages have gone. Check the site in your browser.",
    r"^`(?P<name>.+?)` (is missing from|gives nothing|no longer matches)": (
        "“{name}” is no longer found. The site may have changed: point at it again."
    ),
    r"^`(?P<name>.+?)` could not be read from “(?P<text>.*)”": (
        "“{name}” could not be read from “{text}”. Point at it again."
    ),
    r"^It gave (?P<rows>\d+) rows?, and usually gives (?P<usual>\d+)": (
        "Only {rows} of the usual {usual} rows were found. The site may have changed."
    ),
    r"^Its entries have given way|^Every row has the same": (
        "The rows no longer look like the list. The site may have changed, or want a login."
    ),
    r"garbled, so the": "Its text is garbled. Press Edit, and fill in Encoding.",
    r"^It has not changed for (?P<days>\d+) days": (
        "It has not changed for {days} days. The site may have abandoned it."
    ),
    r"^The channel \S+ has not taken|^The watch .* so nothing will take": (
        "Some of its alerts are waiting, and cannot be sent. See Alerts."
    ),
    r"sources: there is no list or site `(?P<name>.+?)`": (
        "It watches “{name}”, which is gone. Choose another source."
    ),
    r"expected a (whole )?number|expected (greater|less) than": "This needs a number, like the example.",
    r"expected a duration": "This needs a length of time, such as 30m, 6h or 1d.",
    r"expected (a time|two times)( of day| such as)": "This needs times of day, written like the example.",
    r"expected a URL": "This needs an address that begins with http:// or https://.",
    r"expected a webhook's address": "The channel needs a whole address, which usually begins with https://.",
    r"expected a time zone": "This needs a time zone, such as Asia/Shanghai.",
    r"expected an encoding": "This needs an encoding, such as utf-8, gbk or big5.",
}
_OTHERWISE = "That did not work."

PHRASES = (*_BY_CAUSE.values(), *_BY_WORDING.values(), _OTHERWISE)


def plain_advice(cause: str | None, message: str) -> tuple[str, dict[str, str]]:
    """A phrase to translate, and its values."""
    for wording, phrase in _BY_WORDING.items():
        if found := re.search(wording, message):
            return phrase, found.groupdict()
    return _BY_CAUSE.get(cause or "", _OTHERWISE), {}
