"""Lists written for these tests."""

import json
from datetime import UTC, datetime, timedelta

from hotspider.items import Entry, Snapshot

START = datetime(2025, 3, 1, tzinfo=UTC)

BRIDGE = ["青川大桥深夜坍塌 两车坠河", "青川大桥坍塌已致3人失联", "官方通报青川大桥坍塌事故"]
PANDA = ["大熊猫团团产下双胞胎", "大熊貓團團順利產下雙胞胎幼崽"]
OUTAGE = ["Nimbus outage takes down large parts of the web", "Websites go down as Nimbus suffers an outage"]
FESTIVAL = [
    "泼水节套票遭黄牛囤积加价倒卖",
    "游客在泼水节走失的宠物鹦鹉找到了",
    "航拍无人机坠落砸坏泼水节主舞台",
]
ALONE = ["春季养生喝什么汤", "新款折叠屏手机开售", "Why I still write my own parsers", "青川的樱花开了"]


def at(hours):
    return START + timedelta(hours=hours)


def snapshot(source, hours, *titles, **fields):
    rows = [
        Entry(source=source, rank=rank, key=title, title=title, fetched_at=at(hours), **fields)
        for rank, title in enumerate(titles, 1)
    ]
    return Snapshot(source, at(hours), rows)


def line(source, hours, *rows):
    entries = [row if isinstance(row, dict) else {"title": row} for row in rows]
    record = {"source": source, "taken_at": at(hours).isoformat(), "entries": entries}
    return json.dumps(record, ensure_ascii=False) + "\n"


def news():
    return [
        snapshot("north", 0, BRIDGE[0], ALONE[0], OUTAGE[0]),
        snapshot("north", 1, ALONE[0], BRIDGE[0], PANDA[0]),
        snapshot("south", 2, BRIDGE[1], ALONE[1], PANDA[1]),
        snapshot("west", 9, ALONE[2], OUTAGE[1], BRIDGE[2], ALONE[3]),
    ]


def reworded(source, hours, key, title):
    """A snapshot in which the entry that was first called `key` has another title."""
    one = snapshot(source, hours, key)
    one.entries[0].title = title
    return one
