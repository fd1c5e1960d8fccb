"""Describes each block of a page in numbers, for the model that tells content from what is around it.

A change here needs the model trained again: `python -m scripts.train_content`.
"""

import re
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotspider.parsing.content.blocks import Blocks
from hotspider.parsing.content.names import KIND_OF_WORD, NAMES, BoxNames
from hotspider.parsing.content.stated import Stated

Array = NDArray[Any]

_TAGS = {
    tag: kind
    for kind, tags in enumerate(("p", "h1 h2", "h3 h4 h5 h6", "li", "pre row", "div", "option", "button"))
    for tag in tags.split()
}
_FRAME_NAMES = [KIND_OF_WORD[word].bit_length() - 1 for word in ("footer", "nav", "aside", "modal")]
_NAME_BITS = 1 << np.arange(len(NAMES))
_OPENS_APPENDIX = re.compile(
    "related|also like|reviews|recommend|similar|comments|recently|more from|customers|相关|推荐|评论"
).search
_LONGEST_APPENDIX_HEADING = 50
_ENDS_SENTENCE = tuple('.。!！”"')
_PROSE = 80
"""Bytes, so that a Chinese character counts for three letters."""
_LEVELS = 4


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
        looks = (looks[self.box_of] * len(looks) + looks[self.parents[self.box_of]]).tolist()
        numbers = {look: number for number, look in enumerate(set(looks))}
        self.alike = np.fromiter(map(numbers.__getitem__, looks), np.intp)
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
    unlinked = np.array(shape.blocks.unlinked_lengths(), np.float32)[shape.numbers]
    linked = 1 - np.minimum(unlinked / np.fromiter(map(len, texts), np.float32), 1)
    prose = size * (1 - linked) * (size * (1 - linked) >= _PROSE)
    repeats = np.fromiter(map(Counter(texts).__getitem__, texts), np.float32)
    tags = shape.blocks.tags
    kinds = np.array([_TAGS.get(tags[box], -1) for box in shape.box_of.tolist()])
    is_heading = (kinds == 1) | (kinds == 2)
    ends_sentence = np.array([text.endswith(_ENDS_SENTENCE) for text in texts])
    spelling = _spelling(shape)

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

    rows = [size, linked, repeats, position, prose_before, size / total, kinds == np.arange(8)[:, None]]
    rows += [ends_sentence, spelling, names, places - heading]
    rows += [of_box.take(boxes, 1) for boxes in (*shape.levels, *large)]
    rows += [(places - shape.starts[boxes]) / in_box[3, boxes] for boxes in (shape.levels[0], large[1])]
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
    titles = [at for at, text in enumerate(texts) if text == title]
    anchors = (
        max(titles, key=lambda at: tags[shape.box_of[at]] == "h1", default=None),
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

    rows += _repetition(shape, in_box[0])
    rows += _since_title(texts, anchors[0] or 0, is_heading, free, names[_FRAME_NAMES[0]])
    return _stacked(rows)


def _repetition(shape: PageShape, box_sizes: Array) -> list[Array]:
    """Whether a block has been said before, as in a second copy for phones, and how much of its boxes has."""
    firsts: dict[str, int] = {}
    is_again = np.array([firsts.setdefault(text, at) < at for at, text in enumerate(shape.texts)])
    shares = shape.in_boxes(shape.size * is_again) / (box_sizes + 1)
    return [is_again, shares[shape.levels[0]], shares[shape.levels[1]]]


def _since_title(
    texts: list[str], title: int, is_heading: Array, sizes: Array, footers: Array
) -> list[Array]:
    """How much text, how many headings, headings such as "Reviews", and footers lie between."""
    opens_appendix = np.zeros(len(texts), bool)
    for at in is_heading.nonzero()[0].tolist():
        if len(texts[at]) < _LONGEST_APPENDIX_HEADING and _OPENS_APPENDIX(texts[at].lower()):
            opens_appendix[at] = True
    counts = np.array([is_heading, opens_appendix, (footers > 0) & (footers < 0.3)])
    counts[:, : title + 1] = False
    return [sizes.cumsum() - sizes[: title + 1].sum(), counts.cumsum(1)]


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
    """The shares of digits, capitals, punctuation and other scripts in each block."""
    data, starts = shape.data, shape.line_ends - shape.size.astype(np.intp)
    kinds = (data - ord("0") < 10, data - ord("A") < 26, (data | 2) == ord("."), data > 127)
    return np.array([np.add.reduceat(one, starts, dtype=np.int32) / shape.size for one in kinds])


def _names(shape: PageShape, share: Array) -> Array:
    """For each kind of name, the page's share in the nearest box so named: a wrapper's name says little."""
    found = np.zeros((len(_NAME_BITS), len(shape.texts)), np.float32)
    bits = np.array(shape.names.kinds) * (shape.starts < shape.ends)
    named = bits.nonzero()[0]
    places, kinds = (bits[named, None] & _NAME_BITS).nonzero()
    boxes = named[places]
    for kind, start, end, part in zip(
        *(one.tolist() for one in (kinds, shape.starts[boxes], shape.ends[boxes], share[boxes])), strict=True
    ):
        found[kind, start:end] = part
    return found
