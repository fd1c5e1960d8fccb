"""Tells the links that do something, such as deleting or signing out, from those that lead to a page."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote, unquote_plus

from hotspider.parsing.urls import path_and_query

if TYPE_CHECKING:
    from hotspider.config.source import Source

ACTS = "may act on your account"
ADVICE = "If it only leads to a page, add a pattern for it under `harmless`."

_DESTROYS = (
    "delete|del|remove|destroy|erase|purge|trash|untrash|undelete|rollback|revert|revoke|deactivate"
    "|(?:log|sign) ?(?:out|off)|un(?:subscribe|follow|watch|like|publish|approve|block|ban|pin|lock|vote)"
    "|(?:up|down) ?vote|mark ?(?:all )?(?:as )?(?:read|unread|spam|patrolled)|add ?to ?(?:cart|basket)"
    "|shanchu|tuichu|zhuxiao|删除|刪除|退出|注销|註銷|登出"
)
# These also name pages, so an address needs more than the word.
_ALTERS = (
    "like|vote|follow|subscribe|fave?|favou?rite|approve|reject|accept|decline|cancel|close|reopen|lock|ban"
    "|hide|pin|flag|spam|publish|restore|reset|clear|empty|toggle|enable|disable|activate|join|leave|quit"
)
_THING = (
    "(?:all|my|this|selected|post|comment|topic|thread|reply|message|msg|pm|item|entry|record|row|file|page"
    "|article|user|member|account|cookie|cart|order|attach|attachment|photo|image|draft|session|cache|forum"
    "|task|note|friend|link|plugin|permanently|now|here|by|id)s?"
)
_DOER = f"(?:do|ajax|admin|bulk|batch|special|{_THING})"


def _command(verbs: str) -> str:
    return rf"(?:{_DOER} ?){{0,2}}(?:{verbs})(?: ?{_THING}){{0,3}}(?: ?\d+)*"


_destroys = re.compile(_command(_DESTROYS)).fullmatch
_alters = re.compile(_command(_ALTERS)).fullmatch
_destroys_anything = re.compile(rf"(?:{_DESTROYS})(?: \w+){{1,2}}|(?:\w+ ){{1,2}}(?:{_DESTROYS})").fullmatch
_names_action = re.compile(rf"\b{_command(f'{_DESTROYS}|{_ALTERS}|watch|block|add|save|move')}\b").search
_says_action = re.compile(
    rf"(?:{_DESTROYS}|{_ALTERS}|move to trash|log me out)(?: {_THING}){{0,3}}(?: \d+)?"
    rf"|mark(?: {_THING}){{0,3}}(?: as)? (?:read|unread|spam|solved|done)"
    "|(?:确认|確認|永久|彻底|徹底|批量|全部|安全|立即)?"
    "(?:删除|刪除|移除|清空|清除|退出|注销|註銷|登出|撤销|撤銷|撤回|取消|退订|退訂|屏蔽|拉黑|封禁|解绑)"
    "(?:此|本|该|該|这[条个篇]|這[條個篇]|全部|所有|所选)?"
    "(?:登录|登陆|登入|系统|[账帐帳][号號户戶]|帖子?|主[题題]|文章?|[评評][论論]|回[复覆]|留言|消息|[记記][录錄]"
    "|文件|附件|[订訂][单單阅閱]|收藏|[关關]注|置[顶頂]|好友|用[户戶]|[购購]物[车車]|回收站|缓存)?"
    "|(?:全部)?[标標][记記]?[为為]?已[读讀]|[点點][赞讚]|加入[购購]物[车車]|[签簽]到|置[顶頂]|移至回收站"
).fullmatch
_ACTION_KEY = re.compile(r"action\d?|act|ac|a|do|op|operation|mode|cmd|command|task|_?method|func|how")
_ROUTE_KEY = re.compile(r"r|s|q|route|path")
_SEARCH_KEY = re.compile(
    r"q|s|k|kw|wd|tags?|title|name|.*(?:search|query|word|term|filter|status|highlight).*"
)
# WordPress, Discuz, phpBB, Moodle, SMF, Rails, Django, MediaWiki and Drupal sign the links that act.
_NONCE_KEY = re.compile(
    r".*(?:nonce|[cx]srf).*|formhash|hash|sesskey|sesc|auth|(?:authenticity|form|)_?token"
)
_METHOD_KEYS = ("data-method", "data-turbo-method", "data-ajax-method")
_SCRIPT_KEYS = ("onclick", "onmousedown", "href")
_ASKS = re.compile(r"confirm\w*\s*\(|showDialog\(|showNotice\.warn|\bdel(?:ete)?\w*\(", re.IGNORECASE)
_ACTING_CLASS = re.compile(r"(?:^|\s)(?:btn-|js-|submit)?(?:delete|trash|logout|confirm)(?:\s|$)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_a-zA-Z]+")
_SCRIPT = re.compile(r"\.(?:php|aspx?|ashx|jsp|do|action|cgi)$")
_LONGEST_COMMAND = 60


class ActionGuard:
    """For one source. It finds nothing unless the source carries credentials."""

    def __init__(self, source: "Source") -> None:
        self.is_on = source.has_credentials
        self._harmless = source.harmless
        self._own_keys = {key for url in source.addresses for key in re.findall(r"[?&]([^=&]+)=", url)}

    def applies_to(self, url: str) -> bool:
        return self.is_on and not any(
            pattern.search(text) for pattern in self._harmless for text in (url, unquote(url))
        )

    def names_action(self, url: str) -> bool:
        """By its verbs. This suits what a source's file selects, since feeds and files are signed too."""
        if not self.applies_to(url):
            return False
        path, query = path_and_query(url)
        route, _, route_query = url.partition("#")[2].partition("?")
        in_route = route.startswith(("/", "!")) and _address_acts(route, route_query)
        return in_route or _address_acts(path, query)

    def acts(self, url: str) -> bool:
        """By its verbs, or by a nonce."""
        if not self.applies_to(url):
            return False
        keys = {key for key, _ in parse_qsl(path_and_query(url)[1])} - self._own_keys
        return any(_NONCE_KEY.fullmatch(key.lower()) for key in keys) or self.names_action(url)


def is_sent_as_form(attributes: Mapping[str, str | None]) -> bool:
    """As in Rails, where DELETE /posts/5 has the address of the post's own page."""
    return any((attributes.get(key) or "get").lower() != "get" for key in _METHOD_KEYS) or any(
        f"hx-{method}" in attributes for method in ("post", "put", "patch", "delete")
    )


def element_acts(attributes: Mapping[str, str | None], text: str) -> bool:
    """Whether a link or a button asks for confirmation, or is labelled with a command."""
    labels = (text, *(attributes.get(key) or "" for key in ("title", "aria-label", "value")))
    return (
        any("confirm" in key for key in attributes)
        or any(_ASKS.search(attributes.get(key) or "") for key in _SCRIPT_KEYS if _is_script(attributes, key))
        or bool(_ACTING_CLASS.search(attributes.get("class") or ""))
        or any(_says_action(_words(label.strip())) for label in labels)
    )


def without_nonces(url: str) -> str:
    """For a message."""
    return re.sub(r"=(?=[^&]*\d)[^&]{8,}", "=…", url)


def _is_script(attributes: Mapping[str, str | None], key: str) -> bool:
    return key != "href" or (attributes.get(key) or "").startswith("javascript:")


def _address_acts(path: str, query: str) -> bool:
    pairs = parse_qsl(query, keep_blank_values=True)
    has_id = any(value.isdigit() and key not in ("page", "p") for key, value in pairs)
    return _path_acts(unquote(path), has_id) or any(_pair_acts(*pair, has_id) for pair in pairs)


def _path_acts(path: str, has_id: bool) -> bool:
    parts = [part.partition(";")[0] for part in path.split("/") if part]
    if len(parts) > 1 and parts[-2] in ("wiki", "tag", "tagged") and ":" not in parts[-1]:
        return False  # a page about the word
    names = [_words(re.sub(r"\.\w{2,6}$", "", part)) for part in parts]
    for index, name in enumerate(names):
        rest, is_script = names[index + 1 :], bool(_SCRIPT.search(parts[index]))
        is_last = all(map(str.isdigit, rest))
        has_object = is_last and (has_id or is_script or bool(rest))
        follows_id = is_last and index > 0 and names[index - 1].isdigit()
        if (
            _destroys(name)
            or (has_object and _destroys_anything(name))
            or ((has_object or follows_id) and _alters(name))
        ):
            return True
    return False


def _pair_acts(key: str, value: str, has_id: bool) -> bool:
    name, words = key.lower(), _words(unquote_plus(value))
    if _ACTION_KEY.fullmatch(name):
        return bool(_names_action(words))
    if name.startswith("/") or ("/" in value and _ROUTE_KEY.fullmatch(name)):  # index.php?r=post/delete
        return _path_acts(value or key, has_id)
    if _destroys(_words(key)) or name in ("mark", "watch") or (value.isdigit() and _alters(_words(key))):
        return value not in ("0", "false")
    is_search = _SEARCH_KEY.fullmatch(name) and ":" not in value  # but title=Special:UserLogout
    return not is_search and "/" not in value and bool(_destroys(words))


def _words(text: str) -> str:
    """`deletePost` and `[Delete post]` give "delete post". Nothing long is a command."""
    return " ".join(_WORD.findall(text)).lower() if len(text) <= _LONGEST_COMMAND else ""
