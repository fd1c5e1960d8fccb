"""Tells a page that has moved or changed from a site that has begun to answer every URL alike."""

from cachetools import LRUCache

from hotspider.errors import Cause, SourceError
from hotspider.parsing.page import ParsedPage
from hotspider.parsing.walls import has_wall_words, is_login_url
from hotspider.storage.frontier_records import Target

_PERMANENT = (301, 308)
_TOO_MANY_ALIKE = 3
_BELIEVED_AFTER = 3
_LONGEST_WALL = 2000
_ADVICE = "If the site wants a login, renew the cookie under `headers`, or set `login`."


class SiteWalls:
    """Each check raises SourceError, so that the stored page stands and its URL is tried again."""

    def __init__(self) -> None:
        self._alike: LRUCache[str, set[str]] = LRUCache(1000)

    def check_redirect(self, target: Target, url: str, status: int, *, site_works: bool) -> None:
        if _is_believed(target, site_works):
            return
        if leads_to_login(target, url, status):
            raise SourceError(Cause.LOGIN, f"{target.url} redirects to a login page.", _ADVICE)
        place = url.partition("?")[0]
        may_be_wall = target.is_stored and status not in _PERMANENT and not target.url.startswith(f"{place}?")
        if may_be_wall and self._is_common(place, target):
            raise SourceError(
                Cause.REDIRECT, f"{target.url} redirects to {place}, as other pages do.", _ADVICE
            )

    def check_change(self, target: Target, page: ParsedPage, *, is_whole: bool, site_works: bool) -> None:
        """`is_whole` says that its fingerprint is that of the whole page."""
        title = page.title
        if _is_believed(target, site_works):
            return
        if len(page.text) < _LONGEST_WALL and has_wall_words(title) and not is_login_url(target.url):
            raise SourceError(Cause.LOGIN, f"{target.url} has become “{title[:60]}”.", _ADVICE)
        if is_whole and self._is_common(page.fingerprint, target):
            message = f"{target.url} has become “{title[:60]}”, just as other pages have."
            raise SourceError(Cause.UNREADABLE, message, "The site may be sending a wall or an error page.")

    def _is_common(self, answer: str, target: Target) -> bool:
        """Counts the pages that differed until now."""
        earlier = self._alike.setdefault(answer, set())
        if len(earlier) < _TOO_MANY_ALIKE:
            earlier.add(target.fingerprint or target.id)
        return len(earlier) == _TOO_MANY_ALIKE


def leads_to_login(target: Target, url: str, status: int) -> bool:
    """A page that has moved for good to /guide/auth has only moved."""
    return status not in _PERMANENT and is_login_url(url) and not is_login_url(target.url)


def _is_believed(target: Target, site_works: bool) -> bool:
    """While the rest of the site works, an answer that persists is the page's own."""
    return site_works and target.failures >= _BELIEVED_AFTER
