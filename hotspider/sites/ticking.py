"""What moves in a line of text by itself, and what never does: a price, a date or a status."""

import re
from datetime import datetime

from hotspider.parsing.prices import PRICE

TIME, COUNTER = "time", "counter"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    r"(?:\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? )?"
    r"(?:(?<!\d)(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|(?:\d{4} ?年 ?)?\d\d? ?月 ?\d\d? ?[日号])"
    rf"|\b{_MONTH} {_DAY}\b(?:,? \d{{4}})?|\b{_DAY} {_MONTH}(?:,? \d{{4}})?)"
    r"(?: ?(?:星期|周)[一二三四五六日天])?"
)
_CLOCK = r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?: ?[ap]\.?m\b\.?)?"
_UNIT = (
    r"(?:(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|w(?:ee)?k|mo(?:nth)?|y(?:ea)?r)s?\b|[smhdwy](?![a-z])"
    r"|秒钟?|分[钟鐘]?|个?小[时時]|時間|[时天日周週年]|[个個]?月|[분일]|시간)"
)
_QUANTITY = r"(?:(?<!\d)\d{1,4}|\b(?:an?|one|a few|few)|[半几一二两三四五六七八九十]{1,3})"
_SPAN = rf"(?:{_QUANTITY} ?{_UNIT},? ?){{1,4}}"
_AGO = (  # 15日前 is a deadline
    rf"(?:\b(?:about|over|almost|less than) )?{_SPAN}(?:ago\b|(?<!日)(?<!\d月)[之以]?前(?![往来])|전)"
    r"|\bjust now\b|\bmoments ago\b"
    r"|刚刚|剛剛|\byesterday\b|[昨前]天|\btoday(?=,? (?:at )?\d\d?:)|今天(?= ?\d\d?:)"
    r"|\b(?:vor|il y a|hace|há) (?:\d+|eine[mr]|une?|una|uma?) (?:se[ckg]|min|stund|heur|hor|tag|jour|d[ií]a"
    r"|woch|sema|monat|moi|mes|jahr|an|año)\w*|(?<!\d)\d+ \w+ назад"
)
_MOMENT = re.compile(rf"(?P<ago>{_AGO})|(?P<date>{_DATE})|(?P<clock>{_CLOCK})", re.IGNORECASE)
_LONG_AGO = re.compile(r"day|week|month|year|[天周月年]", re.IGNORECASE)
_LATELY = re.compile(r"sec|min|hour|now|[秒分刚]|小时", re.IGNORECASE)
_COUNTDOWN = re.compile(
    rf"(?:\b(?:ends?|ending|starts?|closes?|expires?) in|\border within|time left|剩余?|倒计时|还有)[:：]? ?"
    rf"(?:{_SPAN}(?:{_CLOCK})?|{_CLOCK})"
    rf"|(?:{_SPAN}|{_CLOCK} ?)(?:left\b|remaining\b|to go\b|后(?:结束|开始))",
    re.IGNORECASE,
)
_SAYS_NOW = re.compile(
    r"\b(?:(?:current|server) (?:date|time)|time (?:is )?now|it is (?:now|currently)|today is|generated)\b"
    r"|当前时间|现在时间|现在是|今天是",
    re.IGNORECASE,
)
_SCHEDULE = re.compile(
    r"\b(?:open|clos|start|begin|end|depart|arriv|board|deadline|due|until|expect|kick|next)"
    r"|截止|开始|结束|出发|到达|起飞|营业",
    re.IGNORECASE,
)
_COUNT = r"(?<![\d.,$€£¥])\d+(?:[.,]\d+)*(?: ?[km]\b| ?[万萬亿])?\+?"
_COUNTED = r"views?|reads|hits|visits|visitors?|likes?|shares|followers|pageviews|aufrufe|vues|queries"
_COUNTER = re.compile(
    rf"{_COUNT} ?(?:(?:page |total )?(?:{_COUNTED})\b"
    r"|[次人个]?(?:浏览|瀏覽|阅读|閱讀|点击|播放|围观|在线|点赞|赞)"
    r"|(?:people|users?|guests?|members?|others)(?: are)?(?: currently)? (?:online|viewing|watching|looking))"
    rf"|(?:\b(?:{_COUNTED}|online)[:：]|\b(?:views|viewed|visitor (?:number|no\.))"
    rf"|(?:浏览|瀏覽|阅读|閱讀|点击|點擊|访问|播放|查看|人气|点赞|在线)(?:[量数數]|次数|人数)?[:：]?)"
    rf" ?[(（]?{_COUNT}"
    rf"|\b(?:generated|processed|rendered|loaded) in {_COUNT}",
    re.IGNORECASE,
)
_STATUS = (
    r"\b(?:(?:in|out of) stock|sold out|(?:un)?available|open|closed|up|down|(?:on|off)line|operational"
    r"|degraded|outage|maintenance|resolved|delayed|cancell?ed|postponed|on time|boarding|pending|approved"
    r"|rejected|shipped|delivered|passed|failed|full|status|\d+ (?:\w+ )?left)\b"
    r"|[有无缺现]货|售罄|[开关][放闭]|正常|故障|维护|延[误期]|取消|暂停|已[满结通发]|状态|剩余?\d+"
)
_VALUE = re.compile(
    rf"{PRICE.pattern}|{_DATE}|{_STATUS}|(?<![\w.,])\d+[.,]\d\d?(?![\w.,])|(?<![\w.])\d+\.\d+", re.IGNORECASE
)
_LONGEST = 2000
_LEEWAY = 120


def has_value(line: str) -> bool:
    return bool(_VALUE.search(line[:_LONGEST]))


def is_value(line: str) -> bool:
    """It is little else."""
    return has_value(line) and len(without_values(line).replace("\0", "")) < len(line) / 2


def without_values(line: str) -> str:
    """Two lines that agree in this differ only in a price, a date or a status."""
    return _VALUE.sub("\0", line[:_LONGEST]) + line[_LONGEST:]


def without_ticks(line: str) -> str:
    """Two lines that agree in this may have only ticked."""
    head = _MOMENT.sub("\0", _without_counts(line[:_LONGEST]))
    return re.sub(r"\0(?:(?:,| at|T)? ?\0)+", "\0", head) + line[_LONGEST:]


def tick(old: str, new: str, then: datetime, now: datetime) -> str | None:
    """TIME or COUNTER, if no more than that has moved between two lines that agree `without_ticks`."""
    before, after = (list(_MOMENT.finditer(_without_counts(line[:_LONGEST]))) for line in (old, new))
    if [one[0] for one in before] == [one[0] for one in after]:
        return TIME if _COUNTDOWN.search(new[:_LONGEST]) else COUNTER
    if len(before) != len(after):  # "3 hours ago" has become "yesterday at 9:00"
        return TIME if any(one["ago"] for one in before) else None
    moved = [(one, other) for one, other in zip(before, after, strict=True) if one[0] != other[0]]
    clocks = [(one[0], other[0]) for one, other in moved if one["clock"] and other["clock"]]
    may_be_clock = not _SCHEDULE.search(new[:_LONGEST])
    if may_be_clock and (_SAYS_NOW.search(new) or any(_keeps_time(*pair, then, now) for pair in clocks)):
        return TIME
    stamps = [pair for pair in clocks if may_be_clock and any(_time_of_day(one) % 60 for one in pair)]
    aged = [one for one, other in moved if one["ago"] and not _is_renewed(one[0], other["ago"] or "")]
    return TIME if len(stamps) + len(aged) == len(moved) else None


def _without_counts(line: str) -> str:
    return _COUNTER.sub("\1", _COUNTDOWN.sub("\2", line))


def _is_renewed(old: str, new: str) -> bool:
    """ "Updated 3 days ago" that becomes "Updated 5 minutes ago" is a new date."""
    return bool(_LONG_AGO.search(old) and _LATELY.search(new) and not _LONG_AGO.search(new))


def _time_of_day(clock: str) -> int:
    hours, minutes, seconds, *_ = *map(int, re.findall(r"\d+", clock)), 0
    return hours * 3600 + minutes * 60 + seconds


def _keeps_time(old: str, new: str, then: datetime, now: datetime) -> bool:
    """It showed the time of both visits, in one zone."""

    def is_near(seconds: float, period: int) -> bool:
        return (seconds + _LEEWAY) % period <= 2 * _LEEWAY

    was_ahead, is_ahead = _time_of_day(old) - then.timestamp(), _time_of_day(new) - now.timestamp()
    return is_near(is_ahead, 1800) and is_near(is_ahead - was_ahead, 12 * 3600)
