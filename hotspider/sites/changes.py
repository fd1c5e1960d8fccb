"""Which differences between two visits of a page a reader would call a change.

Lines are set aside in turn: those that have only moved or ticked, those in boxes of links to other pages,
and those that have proved restless. What is left is news. See docs/internals/methods.md.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import accumulate, islice, zip_longest

from hotspider.parsing.layout import Layout, Spot
from hotspider.sites.ticking import COUNTER, has_value, is_value, tick, without_ticks, without_values
from hotspider.storage.page_changes import (
    Ignored,
    Judgement,
    Noise,
    PageVersion,
    Passage,
    diff,
    differences,
    is_edit,
    mark_of,
)

BOX, RESTLESS, _UNTRIED = "box", "restless", "untried"

RESTLESS_AFTER = 4
"""A line that is replaced at this many visits in a row is restless. Outside the main content, one fewer."""
SETTLED_AFTER = 2
"""A restless line that is new, and then stays for this many visits, was news after all."""
_DOUBTED_FOR = 10  # visits more, for one that was seen before, or whose neighbours go on rotating
_SOON = timedelta(hours=2)
_SHORTEST_CACHE = timedelta(minutes=1)
_LIST_SHARE = 0.4
_LARGEST_CARD = 8
_POINTED_LINES = 3
_MOST_REMEMBERED = 1000
_MOST_SHOWN = 30
_LONGEST_SHOWN = 200
_SHORTEST_TITLE = 15
_LONGEST_VALUE = 40
_LONGEST_BLOCK = 30


@dataclass(eq=False, slots=True)
class _Line:
    """One that was removed or added."""

    text: str
    hunk: int
    at: int
    """Its number among the new lines, or that of the line before which it stood."""
    ignored_as: str | None = None


def judge(
    before: PageVersion,
    after: PageVersion,
    layout: Layout,
    *,
    is_region: bool = False,
    gone_since: Collection[str] = (),
) -> Judgement:
    """`gone_since` has the lines that a second look, moments after this visit, no longer found."""
    return _Comparison(before, after, layout, is_region, gone_since).judgement()


class _Comparison:
    def __init__(
        self,
        before: PageVersion,
        after: PageVersion,
        layout: Layout,
        is_region: bool,
        gone_since: Collection[str],
    ) -> None:
        self._before, self._after, self._layout, self._gone_since = before, after, layout, gone_since
        self._old, self._new = before.text.splitlines(), after.text.splitlines()
        self._is_region = is_region
        self._is_pointed_at = is_region and len(self._new) <= _POINTED_LINES
        self._removed, self._added = list[_Line](), list[_Line]()
        for hunk, (start, end, new_start, new_end) in enumerate(differences(self._old, self._new)):
            self._removed += (_Line(text, hunk, new_start) for text in self._old[start:end] if text.strip())
            self._added += (
                _Line(self._new[at], hunk, at) for at in range(new_start, new_end) if self._new[at].strip()
            )
        self._place_sizes = Counter(spot.place for spot in layout.spots)
        self._known, self._inserted = before.noise.restless, set(before.noise.inserted)
        self._shown: dict[tuple[str, str], Ignored] = {}
        self._ticked: dict[str, str] = {}

    def judgement(self) -> Judgement:
        moved = self._take_out(moves := _pairs(self._removed, self._added, str))
        moved += self._take_out(self._ticks())
        self._follow_rows({line.hunk for move in moves for line in move})
        if not self._is_pointed_at:
            self._ignore_added()
            self._ignore_removed()
        shuffles = self._shuffles(moved)
        shuffled = [line for line in moved if shuffles.get(mark_of(self._spot(line).place), 0) > 1]
        for line in shuffled:
            self._show(line, RESTLESS)
        noise, settled = self._learn()
        noise.shuffled = shuffles
        noise.untold, overdue = self._follow_untold()
        others = [
            *self._regrouped({line.at for line in moved}, {self._spot(line).place for line in shuffled}),
            *overdue,
        ]
        added = [line for line in self._added if not line.ignored_as] + settled + [new for _, new in others]
        removed = [line for line in self._removed if not line.ignored_as]
        removed += (old for old, _ in others if old.text)
        if not (added or removed):
            return Judgement(noise=noise)
        return Judgement(
            noise=noise,
            diff=diff(self._text_with(removed, without=added), self._text_with(added, without=added)),
            passages=list(self._passages(removed, added)),
            may_be_restless=bool(settled or (self._removed and added))
            and not self._is_pointed_at
            and any(map(self._may_prove_restless, added)),
        )

    def _may_prove_restless(self, line: _Line) -> bool:
        old = self._value_edits.get(line)
        return not self._spot(line).is_heeded and (not old or mark_of(old.text) in self._known)

    def _spot(self, line: _Line) -> Spot:
        return self._layout.spots[line.at]

    def _take_out(self, pairs: Iterable[tuple[_Line, _Line]]) -> list[_Line]:
        same = dict(pairs)
        taken = {*same, *same.values()}
        self._removed = [line for line in self._removed if line not in taken]
        self._added = [line for line in self._added if line not in taken]
        return list(same.values())

    def _follow_rows(self, stirred: set[int]) -> None:
        """A line that was replaced while its row moved has left one hunk and entered another. Join them."""
        one_sided = stirred & ({line.hunk for line in self._removed} ^ {line.hunk for line in self._added})
        lost, found = (
            [one for one in side if one.hunk in one_sided] for side in (self._removed, self._added)
        )
        for old in lost if len(lost) + len(found) <= _LARGEST_CARD else ():
            place = self._known.get(mark_of(old.text))
            if fitting := [line for line in found if place in (None, self._spot(line).place)]:
                new = min(fitting, key=lambda line: abs(line.at - old.at))
                old.hunk, old.at = new.hunk, new.at

    def _ticks(self) -> Iterator[tuple[_Line, _Line]]:
        for old, new in _pairs(self._removed, self._added, without_ticks):
            reason = tick(old.text, new.text, self._before.at, self._after.at)
            if reason and not self._spot(new).is_heeded and not (reason == COUNTER and self._is_pointed_at):
                self._show(new, reason, old.text)
                self._ticked |= dict.fromkeys((old.text, new.text), without_ticks(new.text))
                yield old, new

    @cached_property
    def _value_edits(self) -> dict[_Line, _Line]:
        """By its new line, each old one of which only a price, a date or a status differs."""
        pairs = _pairs(self._removed, self._added, lambda text: without_values(without_ticks(text)))
        edits = {new: old for old, new in pairs if has_value(new.text)}
        sizes = Counter(line.hunk for line in (*self._removed, *self._added))
        lone = {line.hunk: line for line in self._removed if sizes[line.hunk] == 2}
        swaps = ((lone[new.hunk], new) for new in self._added if new.hunk in lone)
        return {
            new: old
            for old, new in swaps
            if is_value(old.text) or is_value(new.text)
            # One of the texts that rotate there may happen to be a price.
            if not (mark_of(old.text) in self._known and new.text in self._gone_since)
        } | edits

    @cached_property
    def _restless_lists(self) -> set[str]:
        """The places where so many rows are restless that all are."""
        spots = self._layout.spots
        fleeting = Counter(spot.place for text, spot in self._lines() if text in self._gone_since)
        sizes, rows = self._place_sizes, Counter(spot.place for spot in spots if spot.is_item)
        return {
            place
            for place, count in (Counter(self._known.values()) | fleeting).items()
            if place
            and count >= max(2, sizes[place] * (_LIST_SHARE if 2 * rows[place] > sizes[place] else 1))
        }

    def _lines(self) -> Iterator[tuple[str, Spot]]:
        return zip(self._new, self._layout.spots, strict=True)

    def _zone(self, spot: Spot) -> str | None:
        if spot.is_heeded:
            return None
        if spot.in_box and not self._is_region:
            return BOX
        return RESTLESS if spot.place in self._restless_lists else None

    def _ignore_added(self) -> None:
        boxed = [(text, spot.link) for text, spot in self._lines() if spot.in_box]
        titles = {link: text for text, link in sorted(boxed, key=lambda one: len(one[0])) if link}
        linked = {  # a new link, and not an edit inside an old one
            line.at
            for line in self._added
            if (spot := self._spot(line)).in_box
            and spot.has_link
            and titles.get(spot.link or "", line.text) == line.text
        }
        vacant = Counter((line.hunk, self._known.get(mark_of(line.text))) for line in self._removed)
        wanted = Counter((line.hunk, self._spot(line).place) for line in self._added)
        for line in self._added:
            spot = self._spot(line)
            zone, slot = self._zone(spot), (line.hunk, spot.place)
            if zone == BOX and linked.intersection(range(line.at - 3, line.at + 4)):
                line.ignored_as = None if self._is_notice(line) else BOX
            elif zone == RESTLESS or line.text in self._gone_since or wanted[slot] <= vacant[slot]:
                line.ignored_as = None if spot.is_heeded else RESTLESS
        for line, streak in self._streaks.items():
            tells_value = len(line.text) < _LONGEST_VALUE and has_value(without_ticks(line.text))
            if streak >= RESTLESS_AFTER - (not self._layout.is_main(line.at)) and not tells_value:
                line.ignored_as = line.ignored_as or RESTLESS
            elif not (line.ignored_as or tells_value) and self._may_be_cached(line, streak):
                line.ignored_as = _UNTRIED
        others = {line.at for line in self._added if line.ignored_as and line not in self._value_edits}
        added = {line.at for line in self._added}
        for line in self._value_edits:
            if not self._is_of_another_item(line, others, added):
                line.ignored_as = None
        for line in self._added:
            if line.ignored_as in (BOX, RESTLESS):
                self._show(line, line.ignored_as)

    def _is_notice(self, line: _Line) -> bool:
        """It stands in a box, but is no part of a new link's card."""
        spot, gone = self._spot(line), self._gone[line.hunk]
        if not self._inserted.isdisjoint(map(mark_of, gone)):
            return not spot.has_link or len(gone) == self._hunk_sizes[line.hunk] == 1
        is_alone = not gone and self._hunk_sizes[line.hunk] == 1
        if spot.has_link:  # put inside an old one
            card = {self._layout.spots[at].link for at in self._layout.card(line.at)}
            return is_alone and bool(spot.link) and card == {spot.link}
        replaces_text = not {*map(mark_of, gone)} <= {*self._before.noise.boxed}
        return is_alone or (self._place_sizes[spot.place] == 1 and not replaces_text)

    def _may_be_cached(self, line: _Line, streak: int) -> bool:
        """It has been another line at every visit so far, as a block is that a cache renews."""
        return (
            1 < streak == self._before.noise.visits
            and self._after.at - self._before.at >= _SHORTEST_CACHE
            and not any(is_edit(old, line.text) for old in self._gone[line.hunk])
        )

    def _follow_untold(self) -> tuple[list[list[str]], list[tuple[_Line, _Line]]]:
        """The texts that go on waiting, and those of lines that have stopped short of being restless."""
        earlier = {texts[-1]: texts for texts in self._before.noise.untold}
        waiting = []
        for line in (line for line in self._streaks if line.ignored_as in (_UNTRIED, RESTLESS)):
            gone = self._gone[line.hunk]
            old = next((text for text in gone if text in earlier), gone[0])
            texts = earlier.pop(old, [old])
            if line.ignored_as == _UNTRIED:
                waiting.append([*texts, line.text])
        if not self._new:
            return [*earlier.values()], []
        overdue: list[tuple[_Line, _Line]] = []
        for hunk, (told, *texts) in enumerate(earlier.values(), len(self._old) + len(self._new)):
            at = self._new.index(texts[-1]) if texts[-1] in self._new else 0
            overdue += (
                (_Line(old, hunk, at), _Line(new, hunk, at))
                for old, new in zip_longest([told], texts, fillvalue="")
            )
        return waiting, overdue

    def _is_of_another_item(self, line: _Line, replaced: set[int], added: set[int]) -> bool:
        """The price of another product is no change of a price."""
        if self._place_sizes[self._spot(line).place] < 2 and line.text not in self._gone_since:
            return False
        cards = map(self._layout.card, replaced.intersection(range(line.at - 3, line.at + 4)))
        return any(
            line.at in card and len(card) <= min(_LARGEST_CARD, 2 * len(added.intersection(card)))
            for card in cards
        )

    def _ignore_removed(self) -> None:
        """The old markup is not kept, so a removed line goes with those that stand where it stood."""
        told = {old for new, old in self._value_edits.items() if not new.ignored_as}
        busy = {line.hunk for line in self._streaks if line.ignored_as in (_UNTRIED, RESTLESS)}
        told |= {one for one in self._removed if mark_of(one.text) in self._inserted and one.hunk not in busy}
        spare = Counter(line.hunk for line in self._added if line.ignored_as)
        unknown, beside = list[_Line](), list[_Line]()
        for line in (line for line in self._removed if line not in told):
            if mark_of(line.text) in self._known or mark_of(line.text) in self._before.noise.boxed:
                line.ignored_as = RESTLESS
                spare[line.hunk] -= 1
            else:
                unknown.append(line)
        sizes, ends = Counter(line.hunk for line in unknown), {one.hunk: one.at + 1 for one in self._added}
        to_spare = spare.total()
        for line in unknown:
            around = (line.at - 1, ends.get(line.hunk, line.at))
            zones = [0 <= at < len(self._new) and self._zone(self._layout.spots[at]) for at in around]
            if sizes[line.hunk] <= spare[line.hunk] or (all(zones) and to_spare > 0):
                line.ignored_as = RESTLESS
            elif any(zones):
                beside.append(line)
        if len(beside) <= to_spare - sum(bool(line.ignored_as) for line in unknown):
            for line in beside:
                line.ignored_as = RESTLESS

    @cached_property
    def _hunk_sizes(self) -> Counter[int]:
        """How many lines were added in each."""
        return Counter(line.hunk for line in self._added)

    @cached_property
    def _gone(self) -> dict[int, list[str]]:
        """The removed lines of each hunk."""
        gone = defaultdict[int, list[str]](list)
        for line in self._removed:
            gone[line.hunk].append(line.text)
        return gone

    @cached_property
    def _streaks(self) -> dict[_Line, int]:
        """For each line that took another's place, at how many visits in a row that has happened."""
        noise, is_soon = self._before.noise, self._after.at - self._before.at < _SOON
        earlier = noise.streaks if noise.at == self._before.at else {}
        gone, streaks = self._gone, {}
        wanted = Counter((line.hunk, self._spot(line).place) for line in self._added)
        for line in (line for line in self._added if 0 < len(gone[line.hunk]) <= _LONGEST_BLOCK):
            spot = self._spot(line)
            # A list of headlines, or a notice that is new each day, is what a page is watched for.
            may_be_noise = (is_soon and not spot.link) or spot.in_box or not self._layout.is_main(line.at)
            if may_be_noise and spot.place and not (spot.is_heeded or line in self._value_edits):
                runs = sorted(earlier.get(mark_of(spot.place + text), 0) for text in gone[line.hunk])
                count = wanted[line.hunk, spot.place]
                streaks[line] = 1 + (runs[-count] if count <= len(runs) else 0)
        body = sum(len(text) for text, spot in self._lines() if spot.place)
        return streaks if sum(len(line.text) for line in streaks) < body / 2 else {}

    def _learn(self) -> tuple[Noise, list[_Line]]:
        """What the next visit should know, and the restless lines that have settled."""
        old, fresh = self._before.noise, {line.at for line in self._added if line.ignored_as == RESTLESS}
        stirred = {self._layout.spots[at].place for at in fresh}
        left = {mark_of(line.text) for line in self._removed}  # a line that reads the same is another one
        stayed = self._known.keys() - left
        # A price that passes through a restless place is told, and the place is as restless as before.
        stayed |= {
            mark_of(new.text) for new, old in self._value_edits.items() if mark_of(old.text) in self._known
        }
        notices = (line for line in self._added if not line.ignored_as and self._spot(line).in_box)
        inserted = self._inserted.union(mark_of(line.text) for line in notices)
        noise, settled, past = Noise(at=self._after.at, visits=old.visits + 1), [], set(old.past)
        fleeting = set(map(mark_of, self._gone_since))
        held = {mark: visits + 1 for mark, visits in old.held.items() if mark not in fleeting}
        for at, (text, spot) in enumerate(self._lines()):
            if len(noise.boxed) + len(noise.inserted) + len(noise.restless) == _MOST_REMEMBERED:
                break
            mark, zone = mark_of(text), self._zone(spot)
            if mark in inserted and zone == BOX:
                noise.inserted.append(mark)
            elif zone == BOX and spot.has_link:
                noise.boxed.append(mark)
            elif spot.is_heeded or not (zone == RESTLESS or at in fresh or mark in stayed):
                continue
            elif held.get(mark, 0) >= SETTLED_AFTER + _DOUBTED_FOR * (spot.place in stirred):
                settled.append(_Line(text, -1, at))
            else:
                noise.restless[mark] = spot.place
                if mark in held:
                    noise.held[mark] = held[mark]
                elif at in fresh:
                    noise.held[mark] = -_DOUBTED_FOR * (mark in past)
        if not self._is_pointed_at:
            streaks = islice(self._streaks.items(), _MOST_REMEMBERED)
            noise.streaks = {mark_of(self._spot(line).place + line.text): streak for line, streak in streaks}
        gone = [mark_of(line.text) for line in self._removed if line.ignored_as]
        noise.past = list(dict.fromkeys([*noise.restless, *gone, *old.past]))[:_MOST_REMEMBERED]
        heeded = {spot.place for spot in self._layout.spots if spot.is_heeded}
        heeded |= {self._spot(line).place for line in settled}
        earlier = [one for one in old.ignored if (one["place"], one["reason"]) not in self._shown]
        noise.ignored = [one for one in (*self._shown.values(), *earlier) if one["place"] not in heeded]
        del noise.ignored[_MOST_SHOWN:]
        return noise, settled

    def _show(self, line: _Line, reason: str, old: str = "") -> None:
        place, cut = self._spot(line).place, _LONGEST_SHOWN
        shown = Ignored(place=place, reason=reason, old=old[:cut], new=line.text[:cut], at=self._after.at)
        self._shown.setdefault((place, reason), shown)

    def _shuffles(self, moved: list[_Line]) -> dict[str, int]:
        counts = Counter(self._spot(line).place for line in moved if line.text not in self._ticked)
        shuffles = {}
        for place, count in counts.most_common(_MOST_SHOWN):
            is_wholesale = count > max(2, self._place_sizes[place] / 3)
            shuffles[mark_of(place)] = self._before.noise.shuffled.get(mark_of(place), 0) + is_wholesale
        return shuffles

    def _regrouped(self, moved: set[int], shuffled: set[str]) -> Iterator[tuple[_Line, _Line]]:
        """Order alone is no change, but it is one when two products swap prices, or a case is now under
        "Closed". So the lines of each card and section must have stood together before."""
        if not moved:
            return
        lost, added = Counter(line.text for line in self._removed), {line.at for line in self._added}
        replaced = {text for text, count in Counter(self._old).items() if count <= lost[text]}
        kept = [self._steady(text) for text in self._old if text not in replaced]
        sums, new_sums, windows = (
            _sums(kept),
            _sums(map(self._steady, self._new)),
            dict[int, dict[int, set[str]]](),
        )
        for group in sorted(self._layout.groups(), key=lambda group: (len(group), group.start)):
            if moved.isdisjoint(group) or not added.isdisjoint(group) or len(group) > len(self._new) * 0.8:
                continue
            size, first = len(group), self._new[group.start]
            if size not in windows:
                windows[size] = defaultdict(set)
                for at in range(len(sums) - size):
                    windows[size][sums[at + size] - sums[at]].add(kept[at])
            began = windows[size].get(new_sums[group.stop] - new_sums[group.start])
            is_as_before = began and (group not in self._layout.sections or self._steady(first) in began)
            if is_as_before or any(self._zone(self._layout.spots[at]) for at in group):
                continue
            spots = [self._layout.spots[at] for at in group]
            is_wanted = any(one.is_heeded for one in spots) or any(has_value(self._new[at]) for at in group)
            if not (is_wanted or shuffled.isdisjoint(one.place for one in spots)):
                continue
            is_small = size <= _POINTED_LINES and first in self._old
            was = self._old[self._old.index(first) :][:size] if is_small else []
            now = [self._new[at] for at in group if is_small or at in moved or at == group.start]
            moved -= set(group)
            yield _Line(" · ".join(was), -2, group.start), _Line(" · ".join(now), -2, group.start)

    def _steady(self, text: str) -> str:
        return self._ticked.get(text, text)

    def _text_with(self, lines: list[_Line], *, without: list[_Line]) -> str:
        rows = [[text] for text in (*self._new, "")]
        for line in without:
            rows[line.at] = []
        for line in reversed(lines):
            rows[line.at].insert(0, line.text)
        return "\n".join(text for row in rows for text in row if text)

    def _passages(self, removed: list[_Line], added: list[_Line]) -> Iterator[Passage]:
        hunks = defaultdict[int, tuple[list[_Line], list[_Line]]](lambda: ([], []))
        for side, lines in enumerate((removed, added)):
            for line in lines:
                hunks[line.hunk][side].append(line)
        titles = {hunk: self._teaser(new) for hunk, (_, new) in hunks.items()}
        pushed_off = sum(len(new) + 2 for hunk, (_, new) in hunks.items() if titles[hunk])
        for hunk, (old, new) in hunks.items():
            lost, gained = ("\n".join(line.text for line in lines) for lines in (old, new))
            marks = [mark_of(f"{lost}\0{gained}")]
            if title := titles[hunk]:
                marks += [mark_of(title.text), mark_of(self._spot(title).link or "")]
            elif any(self._is_own_value(line) for line in new):
                marks = []
            yield Passage(old=lost, new=gained, marks=marks, is_pushed_off=not new and len(old) <= pushed_off)

    def _teaser(self, lines: list[_Line]) -> _Line | None:
        """The link, if these lines announce another page."""
        size = sum(len(line.text) for line in lines)
        for line in lines:
            spot = self._spot(line)
            is_title = len(line.text.encode()) >= _SHORTEST_TITLE and len(line.text) > size / 2
            if spot.link and line not in self._value_edits and (spot.is_heading or is_title):
                return line
        return None

    def _is_own_value(self, line: _Line) -> bool:
        """Two products that are both "Sold out" now are two changes."""
        return (is_value(line.text) or line in self._value_edits) and not self._spot(line).in_frame


def _sums(lines: Iterable[str]) -> list[int]:
    """The difference of two stands for the lines between, in any order."""
    return [0, *accumulate(map(hash, lines))]


def _pairs(removed: list[_Line], added: list[_Line], key: Callable[[str], str]) -> list[tuple[_Line, _Line]]:
    """Lines that agree in `key`. Those that stand in one place pair first."""
    keys = {line: key(line.text) for line in (*removed, *added)} if removed and added else {}
    paired: dict[_Line, _Line] = {}
    for by_hunk in (True, False) if keys else ():
        waiting, taken = defaultdict[tuple[str, int], deque[_Line]](deque), set(paired.values())
        for line in (line for line in removed if line not in taken):
            waiting[keys[line], line.hunk * by_hunk].append(line)
        for line in added:
            if line not in paired and (same := waiting.get((keys[line], line.hunk * by_hunk))):
                paired[line] = same.popleft()
    return [(old, new) for new, old in paired.items()]
