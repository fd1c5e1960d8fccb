"""The words and addresses by which a login or block page is known."""

import re

from hotspider.messages import Reply
from hotspider.parsing.decoding import collapse, decode
from hotspider.parsing.urls import host_of, path_and_query

_WALL_WORDS = re.compile(
    r"(please )?(sign ?(in|up)|log ?in|access denied|just a moment|attention required|forbidden)\W*( to .*)?$"
    r"|(please )?(checking your browser|verify(ing)? (that )?you are|enable (javascript|cookies))"
    r"|(请|請|立即|扫码|用户|账号)?(先)?(登录|登錄|登入|注册|註冊|安全验证|人机验证|访问受限|访问异常).{0,3}$",
    re.IGNORECASE,
)
_WALL_LINK = re.compile(
    r"(register|join|subscribe)( now| free)?\W*$|create (an? |your )?(free )?account\W*$"
    r"|forgot (your )?password"
    r"|(get|download|install|open|use|continue in|open in) (the |our )?app\W*( to .*)?$"
    r"|(请|請|立即)?(打开|打開|下载|下載|前往) ?(app|客户端|客戶端).{0,8}$|忘[记記]密[码碼]",
    re.IGNORECASE,
)
_NOTICE_WORDS = re.compile(
    r"\b(members?|subscribers?|subscription)\b.{0,30}\b(only|required|exclusive)"
    r"|\b(only|exclusive(ly)?|reserved|restricted)\b.{0,40}\b(members|subscribers|registered users)"
    r"|\b(log ?in|sign ?(in|up)|subscribe|register|join|a (member|subscriber)|(logged|signed) in)\b"
    r".{0,40}\bto (read|continue|view|see|access|keep reading|unlock)"
    r"|(会员|會員|vip|订阅|訂閱|付费|付費|登[录錄入]|注册|註冊).{0,10}(可见|可見|专享|專享|专属|專屬|限定|[阅閱][读讀]|查看|解[锁鎖])"
    r"|[仅僅]限.{0,6}(会员|會員|vip|用[户戶])",
    re.IGNORECASE,
)
_SIGN_IN = r"log[-_]?[io]n|sign[-_]?in"
_LOGIN_NAME = rf"(wp-|user_?)?({_SIGN_IN}|o?auth2?|authorize|sso|passport|captcha)"
_SIGN_IN_PAGE = re.compile(rf"[^/]/({_SIGN_IN})(\.\w+|/)?$", re.IGNORECASE)
_LOGIN_PATH = re.compile(rf"[/=]{_LOGIN_NAME}(\.\w+)?([/?&;]|$)|/sessions?/new\b", re.IGNORECASE)
_LOGIN_HOST = re.compile(rf"({_LOGIN_NAME}|accounts?)\.")
_TITLE_SEPARATOR = re.compile(r" [-–—·] | ?[|_] ?")
_TITLE = re.compile(r"<title[^<>]*>([^<]*)", re.IGNORECASE)


def has_wall_words(title: str) -> bool:
    """The site's name may stand before or after them."""
    return any(map(_WALL_WORDS.match, _TITLE_SEPARATOR.split(title[:200])))


def is_wall_link(title: str) -> bool:
    """Of a list's row. A site may well have a page of such a name, but no list ranks one."""
    return has_wall_words(title) or bool(_WALL_LINK.match(title))


def has_notice_words(text: str) -> bool:
    """It says that the rest is for members."""
    return bool(_NOTICE_WORDS.search(text))


def is_login_url(url: str) -> bool:
    address = "?".join(path_and_query(url))
    return bool(_LOGIN_PATH.search(address) or _LOGIN_HOST.match(host_of(url)))


def is_named_sign_in(url: str) -> bool:
    """Surer than `is_login_url`, since a wrong guess here sends the password again."""
    return bool(_SIGN_IN_PAGE.search(url.partition("?")[0]))


def was_sent_to_login(asked: str, reached: str) -> bool:
    return reached != asked and is_login_url(reached) and not is_login_url(asked)


def has_wall_title(reply: Reply, encoding: str | None) -> bool:
    title = _TITLE.search(decode(reply, encoding))
    return bool(title and has_wall_words(collapse(title[1])))
