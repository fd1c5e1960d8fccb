import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.revisit_pages import PEERS, read_trace, replay_hotspider, replay_peer, synthetic_traces
from hotspider.config.source import Revisit
from hotspider.scheduling import revisit
from hotspider.scheduling.revisit import DAY, History, SiteTotals, next_interval, next_list_interval, observe

LIMITS = Revisit(initial="1d", min="1h", max="90d")
LIST_LIMITS = Revisit(initial="10m", min="2m", max="2h")
visit_logs = st.lists(st.tuples(st.floats(1e-3, 1e8), st.booleans()), max_size=30)


def history_of(visits):
    history = History()
    for elapsed, changed in visits:
        history = observe(history, elapsed, changed)
    return history


def totals_of(histories):
    return sum(
        (revisit.contribution(history, SiteTotals(), LIMITS, DAY) for history in histories), SiteTotals()
    )


@pytest.mark.parametrize(
    ("changefreq", "interval"), [(None, DAY), ("weekly", 7 * DAY), ("always", 3600), ("never", 90 * DAY)]
)
def test_the_first_interval(changefreq, interval):
    assert next_interval(History(), SiteTotals(), LIMITS, 1, changefreq) == interval


@given(visit_logs, st.lists(visit_logs, max_size=4), st.floats(0, 1), st.integers(0, 50))
def test_intervals_stay_within_the_limits(visits, site, priority, depth):
    totals = totals_of(map(history_of, site))
    interval = next_interval(history_of(visits), totals, LIMITS, revisit.importance(priority, depth))
    assert LIMITS.min <= interval <= LIMITS.max


@given(visit_logs, st.floats(1e-3, 1e8))
def test_a_change_never_means_a_longer_wait(visits, elapsed):
    changed, still = (history_of([*visits, (elapsed, outcome)]) for outcome in (True, False))
    assert next_interval(changed, SiteTotals(), LIMITS, 1) <= next_interval(still, SiteTotals(), LIMITS, 1)


@given(visit_logs)
def test_the_policy_is_the_same_at_any_time_scale(visits):
    quick = history_of([(elapsed / 3600, changed) for elapsed, changed in visits])
    in_hours = next_interval(quick, SiteTotals(), Revisit(initial=24, min=1, max=2160), 1)
    assert in_hours * 3600 == pytest.approx(next_interval(history_of(visits), SiteTotals(), LIMITS, 1))


@given(st.floats(0, 1e3), st.floats(0, 1e9))
def test_freshness_and_age_are_in_range(rate, since):
    assert 0 <= revisit.freshness(rate, since) <= 1
    assert 0 <= revisit.age(rate, since) <= since


def test_freshness_and_age_after_one_mean_lifetime():
    assert revisit.freshness(1 / DAY, DAY) == pytest.approx(1 / math.e)
    assert revisit.age(1 / DAY, DAY) == pytest.approx(DAY / math.e)


def test_the_rate_allows_for_changes_that_visits_miss():
    chance = random.Random(0)
    histories = [history_of([(DAY, chance.expovariate(1) < 1) for _ in range(50)]) for _ in range(100)]
    totals = totals_of(histories)
    rates = [revisit.change_rate(history, totals, LIMITS) * DAY for history in histories]
    assert sum(rates) / len(rates) == pytest.approx(1, rel=0.1)


def test_a_page_borrows_from_its_site_and_its_importance():
    page = history_of([(DAY, False)])
    calm, busy = (totals_of([history_of([(DAY, changed)] * 5)] * 50) for changed in (False, True))
    assert next_interval(page, calm, LIMITS, 1) > 5 * next_interval(page, busy, LIMITS, 1)
    top, plain, deep = (revisit.importance(*place) for place in [(1.0, 0), (None, 0), (None, 3)])
    assert next_interval(page, busy, LIMITS, top) < next_interval(page, busy, LIMITS, plain)
    assert next_interval(page, busy, LIMITS, plain) < next_interval(page, busy, LIMITS, deep)


@pytest.mark.parametrize("refreshes_totals", [True, False])
def test_of_two_pages_the_changing_one_gets_several_times_the_visits(refreshes_totals):
    limits = Revisit(initial=1, min=0.5, max=20)
    histories, parts, due, last = [History()] * 2, [SiteTotals()] * 2, [1.0, 1.0], [0.0, 0.0]
    while (now := min(due)) < 15:
        page, totals = due.index(now), parts[0] + parts[1] if refreshes_totals else SiteTotals()
        histories[page] = observe(histories[page], now - last[page], changed=page == 0)
        interval = next_interval(histories[page], totals, limits, 1)
        parts[page] = revisit.contribution(histories[page], totals, limits, interval)
        last[page], due[page] = now, now + interval
    assert histories[0].visits >= 4 * histories[1].visits


def test_a_budget_is_kept_and_well_spent():
    trace = next(trace for trace in synthetic_traces(60) if "log-normal" in trace.name)
    outcome, estimate = replay_hotspider(trace, 7 * DAY)
    assert outcome.fetches == pytest.approx(trace.page_time / (7 * DAY), rel=0.03)
    assert outcome.stale < 0.9 * replay_peer(trace, PEERS["fixed"], outcome.fetches).stale
    assert estimate.stale == pytest.approx(outcome.stale, rel=0.15)


def test_a_budget_wins_over_max():
    limits = Revisit(initial="1d", min="1h", max="2d", budget=10)
    assert next_interval(History(), SiteTotals(pages=100), limits, 1) == 10 * DAY


@pytest.mark.parametrize(
    ("name", "peer", "ratio"), [("scoop-extras", "Nutch", 0.75), ("powershell-docs", "fixed", 0.75)]
)
def test_recorded_traces(reference, name, peer, ratio):
    trace = read_trace(reference / "traces" / f"{name}.pages.tsv", sample=400)
    outcome, _ = replay_hotspider(trace, 7 * DAY)
    assert outcome.stale <= ratio * replay_peer(trace, PEERS[peer], outcome.fetches).stale


def list_interval(new_entries):
    history, interval = History(), LIST_LIMITS.initial
    for _ in range(30):
        history = revisit.observe_list(history, interval, new_entries, 50)
        interval = next_list_interval(history, LIST_LIMITS)
    return interval


def test_a_list_is_visited_by_its_turnover():
    assert next_list_interval(History(), LIST_LIMITS) == 600
    assert 7200 == list_interval(0) > list_interval(1) > 600 > list_interval(10) > list_interval(50) == 120


def test_errors_back_off_up_to_max():
    assert [revisit.error_interval(failures, LIST_LIMITS) for failures in (1, 2, 3, 5000)] == [
        120,
        240,
        480,
        7200,
    ]


def test_lastmod_is_believed_until_it_proves_empty():
    cases = [(3, 0), (50, 1), (50, 30)]
    assert [revisit.lastmod_is_meaningful(*case) for case in cases] == [True, False, True]


def test_a_clock_that_ran_backwards_teaches_nothing():
    assert observe(History(), -1, True) == History()
