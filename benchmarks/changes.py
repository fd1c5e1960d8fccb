"""Replays a day of visits to real pages, into which known changes and known noise are written.

The pages are read and compared as a `kind: page` file with no settings would have it. Rules were chosen on
the even pages, and are reported on the odd ones.
"""

import argparse
import asyncio
import gzip
import json
import random
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from html import escape
from itertools import count

import lxml.html

from benchmarks.workspace import REFERENCE
from hotspider.config.catalogue import parse_source
from hotspider.messages import Reply
from hotspider.parsing.page import ReadingRules, parse_trusted
from hotspider.sites.comparing import compare
from hotspider.storage.page_changes import PageVersion

NOISE = ("age", "clock", "views", "bare count", "token", "order", "quote", "links", "cached quote", "recent")
NOISE_SHARE = 0.3
START, STEP = datetime(2026, 3, 2, 9, 4, 11, tzinfo=UTC), timedelta(minutes=15, seconds=7)
SOURCE = parse_source("kind: page\nurl: http://127.0.0.1/", "page")
_SLOT = re.compile(r"@@([\w ]+)@@")


def labelled_pages(half):
    pages = []
    for folder in ("wcxb", "zh", "forum"):
        with gzip.open(REFERENCE / "articles" / folder / "expected.jsonl.gz", "rt") as rows:
            pages += ({**row, "file": f"{folder}/{row['file']}"} for row in map(json.loads, rows))
    return pages[half == "odd" :: 2]


def labelled_sentences(half):
    texts = (row.get("text") or "" for row in labelled_pages(half))
    lines = (" ".join(line.split()) for text in texts for line in text.splitlines()[:20])
    return sorted({line for line in lines if 30 < len(line) < 160 and "@@" not in line})


def reply_of(url, html):
    return Reply(
        url=url, status=200, headers={"content-type": "text/html; charset=utf-8"}, body=html.encode()
    )


class History:
    """One real page, with slots beside its own blocks, anywhere in it, for noise and for real changes."""

    def __init__(self, row, sentences, seed):
        self.url, self.chance, self.sentences = row["url"], random.Random(row["file"] + seed), sentences
        self.noise = [kind for kind in NOISE if self.chance.random() < NOISE_SHARE]
        self.quotes, self.pool = (
            self.chance.sample(sentences, self.chance.choice((5, 20, 200))) for _ in range(2)
        )
        self.feed, self.wording, self.serial = (
            self.chance.sample(sentences, 40),
            self.chance.randrange(4),
            count(),
        )
        data = gzip.decompress((REFERENCE / "articles" / row["file"]).read_bytes())
        root = lxml.html.document_fromstring(data.decode(errors="replace").encode(), _UTF8)
        shown = set(self.read(lxml.html.tostring(root, encoding="unicode")).whole_text.splitlines())
        hidden = {inner for one in root.xpath(_HIDDEN) for inner in one.iter()}
        leaves = [
            one for one in root.iter("p", "div", "li", "h2", "h3") if one not in hidden and not len(one)
        ]
        leaves = [one for one in leaves if one.text and one.text.strip() in shown]
        main = [
            one
            for one in leaves
            if len(one.text.strip()) > 20 and one.text.strip() in (row.get("text") or "")
        ]
        self.state, self.rows = {}, []
        if not main:
            return
        own = self.chance.choice(main)
        self.state["edit"], own.text = own.text, "@@edit@@"
        self.state |= {"paragraph": "", "notice": "", "price": 49, "status": 0, "date": 5, "file": 2020}
        own.tail = f"@@paragraph@@{own.tail or ''}"
        for kind in (*self.noise, "notice", "price", "status", "date", "file"):
            beside = self.chance.choice(leaves)
            beside.tail = f"@@{kind}@@{beside.tail or ''}" if kind != "order" else beside.tail
        lists = [one for one in root.iter("ul") if len(one) > 2 and one not in hidden]
        if lists and "order" in self.noise:
            chosen = self.chance.choice(lists)
            self.rows = [lxml.html.tostring(one, encoding="unicode") for one in chosen]
            chosen[:], chosen.text = [], "@@rows@@"
        self.template = lxml.html.tostring(root, encoding="unicode")

    def read(self, html):
        return parse_trusted(reply_of(self.url, html), ReadingRules.of(SOURCE))

    def change(self):
        """Make a real change. Gives its kind, and a text that its alert must hold."""
        kind, state = self.chance.choice(sorted(self.state)), self.state
        sentence = self.chance.choice(self.sentences)
        if kind == "edit":
            token = sentence[:12].strip()
            state[kind] = f"{state[kind][:10]} {token} {state[kind][10:]}"
            return kind, token
        if kind in ("paragraph", "notice"):
            old, state[kind] = state[kind], "" if state[kind] and self.chance.random() < 0.4 else sentence
            return kind, (state[kind] or old)[:20].strip()
        state[kind] += 1 if kind == "file" or state[kind] < 2 else self.chance.choice((-1, 1))
        return kind, f"fees-{state[kind]}" if kind == "file" else re.sub("<.*?>", "", self.slot(kind, 0))

    def html(self, visit):
        def filled(found):
            return _SLOT.sub(filled, self.slot(found[1], visit))

        return _SLOT.sub(filled, self.template)

    def slot(self, kind, visit):
        now, chance, state, wording = START + visit * STEP, self.chance, self.state, self.wording
        minutes, views = 3 + 15 * visit, 980 + 7 * visit + next(self.serial)
        age, unit = (minutes, 0) if minutes < 60 else (minutes // 60, 1)

        def links(texts):
            rows = (
                f'<li><a href="/{self.sentences.index(one)}">{escape(one[:60])}</a></li>' for one in texts
            )
            return f"<ul>{''.join(rows)}</ul>"

        match kind:
            case "edit":
                return escape(state[kind])
            case "rows":
                return "".join(random.Random(visit).sample(self.rows, len(self.rows)))
            case "paragraph" | "notice":
                tag = "p" if kind == "paragraph" else "div"
                return state[kind] and f"<{tag}>{escape(state[kind])}</{tag}>"
            case "price":
                return (
                    "<div>"
                    + ("${}.99", "{},99 €", "售价 ¥{}", "Now £{}")[wording].format(state[kind])
                    + "</div>"
                )
            case "status":
                return (
                    f"<div>{('In stock', 'Sold out', 'Ships next spring', '暂停报名')[state[kind] % 4]}</div>"
                )
            case "date":
                forms = (
                    "Apply by April {}, 2026",
                    "2026-04-{:02}",
                    "截止日期：4月{}日",
                    "Doors open at {}:30",
                )
                return f"<div>{forms[wording].format(state[kind])}</div>"
            case "file":
                return f"<div><a href=/files/fees-{state[kind]}.pdf>Current fees</a></div>"
            case "age":
                forms = (("Posted {} minutes ago", "Posted {} hours ago"), ("{}分钟前", "{}小时前"))
                forms += (("by Ann · {}m ago", "by Ann · {}h ago"), ("vor {} Minuten", "vor {} Stunden"))
                return f"<div>{forms[wording][unit].format(age)}</div>"
            case "clock":
                forms = ("%H:%M", "%Y-%m-%d %H:%M:%S", "Updated %B %d, %Y %I:%M %p", "%Y年%m月%d日 %H:%M")
                return f"<div>{(now + timedelta(hours=8)).strftime(forms[wording])}</div>"
            case "views":
                forms = ("{:,} views", "阅读 {}", "Views: {}", "Read {} times")
                return f"<div>{forms[wording].format(views)}</div>"
            case "bare count":
                return f"<div><i class=icon-eye></i> {views}</div>"
            case "token":
                return f"<div>Request {chance.getrandbits(48):x}</div>"
            case "quote":
                return f"<blockquote>{escape(chance.choice(self.quotes))}</blockquote>"
            case "cached quote":  # new at each visit, and the same at a second look
                tip = random.Random(f"{self.url}{visit}").choice(self.sentences)
                return f"<div class=tip>{escape(tip)}</div>"
            case "links":
                return f"<div class=more>{links(chance.sample(self.pool, 3))}</div>"
        newest = self.feed[visit // 8 % 35 :][:5]
        return f"<aside><h3>{('Recent Posts', '热门文章')[wording % 2]}</h3>{links(reversed(newest))}</aside>"


_UTF8 = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
_HIDDEN = "//*[@hidden or contains(@style, 'none')] | //noscript | //template | //head | //svg | //dialog"


async def replay(history, counts, *, visits, change_share, verbose):
    before = whole = None
    for visit in range(visits + 1):
        kind, token = history.change() if visit and history.chance.random() < change_share else (None, "")
        now, html = START + visit * STEP, history.html(visit)
        page = history.read(html)

        async def look_again(visit=visit):
            counts["second looks"] += 1
            return history.read(history.html(visit))

        before = before or PageVersion(page.compared_text, now)
        judgement = await compare(before, page, reply_of(history.url, html), SOURCE, now, look_again)
        told = " ".join(" ".join(f"{one['old']} {one['new']}" for one in judgement.passages).split())
        if kind:
            is_missed = " ".join(token.split()) not in told
            counts.update({"changes": 1, "missed": is_missed, "plainly missed": page.whole_text == whole})
        elif visit:
            counts.update({"false": judgement.is_change, "plainly false": page.whole_text != whole})
            counts["false with a cache"] += judgement.is_change and "cached quote" in history.noise
        if verbose and (is_missed if kind else judgement.is_change):
            print(history.url, visit, kind, repr(token), history.noise, repr(told[:300]), flush=True)
        before, whole = PageVersion(page.compared_text, now, judgement.noise), page.whole_text
    counts.update(pages=1, visits=visits)


def report(counts):
    print(f"{counts['pages']} pages, {counts['visits']:,} visits, {counts['changes']} real changes")
    for name, prefix in (("hotspider", ""), ("plain comparison of all text", "plainly ")):
        false = counts[f"{prefix}false"]
        rate = 100 * false / counts["visits"]
        print(f"  {name}: {counts[f'{prefix}missed']} missed, {false} false alerts, {rate:.2f} in 100 visits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("even", "odd"), default="odd")
    parser.add_argument("--pages", type=int, default=14)
    parser.add_argument("--seed", default="", help="any text, for other pages and other histories")
    parser.add_argument("--visits", type=int, default=96)
    parser.add_argument("--change-share", type=float, default=0.1, help="of visits that have a real change")
    parser.add_argument("--verbose", action="store_true", help="print each miss and each false alert")
    arguments = parser.parse_args()
    rows, sentences = labelled_pages(arguments.half), labelled_sentences(arguments.half)
    counts, run = (
        Counter(),
        {name: getattr(arguments, name) for name in ("visits", "change_share", "verbose")},
    )
    for row in random.Random(arguments.seed or 0).sample(rows, len(rows)):
        if counts["pages"] < arguments.pages and (history := History(row, sentences, arguments.seed)).state:
            asyncio.run(replay(history, counts, **run))
            if arguments.verbose:
                print(dict(counts), flush=True)
    report(counts)
    print(f"  {counts['second looks']} second looks")
    print(f"  {counts['false with a cache']} of the false alerts are on pages with a cached quote")


if __name__ == "__main__":
    main()
