"""Describes each block of a page in numbers, for the model that tells content from what is around it.

A change here needs the model trained again: `python -m scripts.train_content`.
"""

from collections import Counter
from typing import Any

import ahocorasick
import numpy as np
from numpy.typing import NDArray

from hotspider.parsing.content.blocks import Blocks
from hotspider.parsing.content.names import NAMES, BoxNames
from hotspider.parsing.content.stated import Stated

Array = NDArray[Any]

# What a block may begin with or be about.
_PHRASES = (
    "©|copyright|rights reserved|privacy|terms of|cookie|disclaimer|affiliate|版权|声明|转载|备案|icp|举报",
    "related|you may also|you might|recommended|more from|popular|recent|latest|similar|also like|read next"
    "|相关|推荐|热门|最新|猜你|上一篇|下一篇",
    "subscribe|newsletter|sign up|sign in|log in|login|register|follow us|share|contact us|e-mail|email"
    "|登录|注册|分享|关注|扫码|二维码|下载|收藏",
    "read more|learn more|view all|see all|click|shop now|add to|back to|skip to|get started|更多|点击|返回",
    "comment|reply|replies|评论|回复|跟帖",
    "posted|published|updated|min read|written by| ago|joined|posts:|views|来源|编辑|作者|发表于|时间|积分",
    "$|€|£|¥|￥|price|in stock|of stock|sold out|价",
    "faq|frequently|conclusion|references|description|features|specification|overview|summary",
)
_TAGS = {
    tag: kind
    for kind, tags in enumerate(("p", "h1", "h2", "h3 h4 h5 h6", "li", "pre row", "div", "td", "dt dd"))
    for tag in tags.split()
}
_HEADING_KINDS = (1, 3)
_FRAME_NAMES = [0, 1, 3, 13]
_PROSE = 80
"""Bytes, so that a Chinese character counts for three letters."""
_OPENING = 60
_LEVELS = 4

_phrases = ahocorasick.Automaton()
for _kind, _some in enumerate(_PHRASES):
    for _phrase in _some.split("|"):
        _phrases.add_word(_phrase, _kind)
_phrases.make_automaton()


class PageShape:
    """The blocks that have text, and the boxes as ranges of those."""

    def __init__(self, blocks: Blocks, names: BoxNames) -> None:
        self.blocks, self.names = blocks, names
        self.texts = list(filter(None, blocks.texts))
        has_text = np.fromiter(map(bool, blocks.texts), bool)
        before = np.concatenate(([0], has_text.cumsum()))
        self.numbers = has_text.nonzero()[0]
        self.box_of = np.array(blocks.box_of)[has_text]
        self.starts, self.ends = before[blocks.starts], before[blocks.ends]
        self.parents = np.array(blocks.parents)
        self.data = np.frombuffer(("\n".join(self.texts) + "\n").encode(), np.uint8)
        self.line_ends = (self.data == ord("\n")).nonzero()[0]
        self.size = self.line_ends.astype(np.float32)
        self.size[1:] -= self.line_ends[:-1] + 1
        self.levels = self._levels()
        looks = np.array(names.looks)
        looks = looks * len(looks) + looks[self.parents]
        self.alike = np.unique(looks[self.box_of], return_inverse=True)[1]
        """A number that blocks share if their boxes have one tag and class, and their parents too."""

    def among_alike(self, values: Array) -> Array:
        """For each block, the sum over the blocks that look like it."""
        return np.bincount(self.alike, values)[self.alike]

    def in_boxes(self, values: Array) -> Array:
        """The sums, for each box, of rows that have a value for each block."""
        sums = _running(values)
        return np.asarray(sums.take(self.ends, -1) - sums.take(self.starts, -1), np.float32)

    def _levels(self) -> list[Array]:
        """For each block, the boxes around it that each hold more blocks than the last."""
        counts = self.ends - self.starts
        outermost = np.where(counts[self.parents] == counts, self.parents, np.arange(len(counts)))
        for _ in range(5):
            outermost = outermost[outermost]
        larger = self.parents[outermost]
        levels = [np.where(counts[self.box_of] > 1, self.box_of, larger[self.box_of])]
        while len(levels) < _LEVELS:
            levels.append(larger[levels[-1]])
        return levels

    def innermost(self, boxes: Array) -> Array:
        """For each block, the smallest of these boxes that holds it, or else the body."""
        found = np.zeros(len(self.texts), np.intp)
        for box, start, end in zip(
            *(one.tolist() for one in (boxes, self.starts[boxes], self.ends[boxes])), strict=True
        ):
            found[start:end] = box
        return found


def describe(shape: PageShape, stated: Stated, title: str) -> Array:
    """A row for each feature, and a column for each block that has text."""
    texts, size, count = shape.texts, shape.size, len(shape.texts)
    places = np.arange(count)
    unlinked = np.fromiter(map(len, shape.blocks.unlinked()), np.float32)[shape.numbers]
    linked = 1 - np.minimum(unlinked / np.fromiter(map(len, texts), np.float32), 1)
    prose = size * (1 - linked) * (size * (1 - linked) >= _PROSE)
    repeats = np.fromiter(map(Counter(texts).__getitem__, texts), np.float32)
    box_kinds = np.array([_TAGS.get(tag, len(_TAGS)) for tag in shape.blocks.tags])
    kinds = box_kinds[shape.box_of]
    is_heading = (kinds >= _HEADING_KINDS[0]) & (kinds <= _HEADING_KINDS[1])
    spelling, phrases = _spelling(shape), _phrases_in(texts)
    ends_sentence = spelling[0]

    amounts = np.array(
        [
            size,
            size * linked,
            prose,
            np.ones(count),
            size * (kinds == 0),
            repeats > 1,
            ends_sentence,
            is_heading,
        ]
    )
    in_box = shape.in_boxes(amounts)
    total, total_prose = in_box[0, 0], in_box[2, 0] + 1
    share = in_box[0] / total
    of_box = np.vstack(
        [
            share,
            in_box[2] / total_prose,
            in_box[3],
            in_box[[1, 4]] / (in_box[0] + 1),
            in_box[[0, 5, 6]] / (in_box[3] + 0.01),
        ]
    )
    large = [shape.innermost((share > least).nonzero()[0]) for least in (0.08, 0.3)]
    names = _names(shape, share)
    heading = np.maximum.accumulate(places * is_heading)
    position, prose_before = size.cumsum() / total, prose.cumsum() / total_prose

    rows = [size, linked, repeats, position, prose_before, size / total, kinds == np.arange(9)[:, None]]
    rows += [spelling, phrases, names, phrases[[1, 2, 4, 7]][:, heading], places - heading, linked[heading]]
    rows += [of_box.take(boxes, 1) for boxes in (*shape.levels, *large)]
    rows += [(places - shape.starts[boxes]) / in_box[3, boxes] for boxes in (shape.levels[0], *large)]
    near = np.array([size, linked, ends_sentence, is_heading])
    rows += [near.take(places + step, 1, mode="clip") for step in (-1, 1)]
    rows += _windows(amounts[:3], places)

    # Where the content seems to be: at the title, at what the page says it is about, and in the most prose.
    outside = ~((names[_FRAME_NAMES] > 0) & (names[_FRAME_NAMES] < 0.5)).any(0)
    free = size * outside
    all_free, like = free.sum() + 1, shape.among_alike(amounts[3])
    like_size = shape.among_alike(size)
    rows += [outside, free.cumsum() / all_free, shape.in_boxes(free)[shape.levels[2]] / all_free]
    rows += [like, like_size / all_free, like_size / like, shape.among_alike(amounts[1]) / like_size]
    own_prose = np.bincount(shape.levels[0], prose * outside, len(share))
    opening = stated.first("og:description", "description")[:40]
    anchors = (
        max(
            (at for at, text in enumerate(texts) if text == title),
            key=lambda at: kinds[at] == 1,
            default=None,
        ),
        next((at for at, text in enumerate(texts) if opening in text), None) if opening else None,
        int((prose * (shape.levels[0] == own_prose.argmax())).argmax()),
    )
    for anchor in anchors:
        if anchor is None:
            rows.append(np.full((4, count), -2))
            continue
        shared = shape.innermost(((shape.starts <= anchor) & (shape.ends > anchor)).nonzero()[0])
        rows += [
            share[shared],
            of_box[1, shared],
            position - position[anchor],
            prose_before - prose_before[anchor],
        ]
    rows.append(own_prose[shape.levels[0]] / (own_prose.max() + 1))
    for penalty in (0.5, 2):
        best = (in_box[2] - penalty * (in_box[0] - in_box[2])).argmax()
        rows.append((places >= shape.starts[best]).astype(int) + (places >= shape.ends[best]))

    in_body = np.zeros(len(shape.blocks.texts), bool)
    for body in shape.names.bodies:
        in_body[body.start : body.stop] = True
    in_body = in_body[shape.numbers]
    rows += [in_body, in_body.cumsum() / (in_body.sum() or -1) - (not in_body.any())]

    kind = stated.kinds
    page = [total, total_prose / total, own_prose.max() / total_prose, of_box[3, 0], *names[[4, 5, 8]].max(1)]
    page += ["product" in kind, "article" in kind or "posting" in kind, names[8].astype(bool) @ size / total]
    page += [all_free, prose @ outside / all_free, amounts[1] @ outside / all_free, phrases[6] @ outside]
    page += [
        phrases[[4, 5]].sum() / count,
        (names[7] > 0) @ prose / total_prose,
        "forum" in kind or "qapage" in kind,
    ]
    page += [len(shape.names.bodies), in_body @ prose / total_prose, spelling[-1] @ size / total]
    rows.append(np.array(page)[:, None].repeat(count, 1))
    return _stacked(rows)


def _stacked(rows: list[Array]) -> Array:
    """As `np.vstack`, without its checks of each row."""
    return np.concatenate(rows, None, dtype=np.float32, casting="unsafe").reshape(-1, rows[0].shape[-1])


def _running(values: Array) -> Array:
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    values.cumsum(-1, out=sums[..., 1:])
    return sums


def _windows(amounts: Array, places: Array) -> list[Array]:
    """The share of links and the amount of prose, in the blocks before and after."""
    sums, rows = _running(amounts), []
    for reach in (3, 10):
        for start, end in (
            (np.maximum(places - reach, 0), places),
            (places + 1, np.minimum(places + 1 + reach, len(places))),
        ):
            size, links, prose = sums.take(end, 1) - sums.take(start, 1)
            rows += [links / (size + 1), prose]
    return rows


def _spelling(shape: PageShape) -> Array:
    """How each block ends, and the shares of digits, capitals and punctuation in it."""
    data, starts = shape.data, shape.line_ends - shape.size.astype(np.intp)
    last = "".join([text[-1] for text in shape.texts])
    ends = np.frombuffer(last.encode("utf-32-le"), np.uint32)
    endings = [(ends[:, None] == list(map(ord, some))).any(1) for some in ('.。!！”"', "?？:：", "…]")]
    kinds = (data - ord("0") < 10, data - ord("A") < 26, (data | 2) == ord("."), data > 127)
    return np.array([*endings, *(np.add.reduceat(one, starts, dtype=np.int32) / shape.size for one in kinds)])


def _phrases_in(texts: list[str]) -> Array:
    found = np.zeros((len(_PHRASES), len(texts)), np.float32)
    openings = "\n".join([text[:_OPENING] for text in texts]).lower()
    if hits := list(_phrases.iter(openings)):
        ends, kinds = np.array(hits).T
        line_ends = (np.frombuffer(openings.encode("utf-32-le"), np.uint32) == ord("\n")).nonzero()[0]
        found[kinds, line_ends.searchsorted(ends)] = 1
    return found


def _names(shape: PageShape, share: Array) -> Array:
    """For each kind of name, the page's share in the nearest box so named: a wrapper's name says little."""
    found = np.zeros((len(NAMES), len(shape.texts)), np.float32)
    bits = np.array(shape.names.kinds) * (shape.starts < shape.ends)
    named = bits.nonzero()[0]
    places, kinds = ((bits[named, None] >> np.arange(len(NAMES))) & 1).nonzero()
    boxes = named[places]
    for kind, start, end, part in zip(
        *(one.tolist() for one in (kinds, shape.starts[boxes], shape.ends[boxes], share[boxes])), strict=True
    ):
        found[kind, start:end] = part
    return found
