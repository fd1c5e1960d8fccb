"""Replays recorded changes through the revisit policy and its peers, at equal numbers of fetches.

python -m benchmarks.revisit [--data DIR] [--pages N] [--plot docs/images/revisit.png]
"""

import argparse
from pathlib import Path

from benchmarks.revisit_lists import report_lists
from benchmarks.revisit_pages import PEERS, Trace, read_trace, replay_hotspider, replay_peer, synthetic_traces
from hotspider.scheduling.revisit import DAY

DATA = Path(__file__).parents[2] / "shared" / "data"
PLOTTED_DAYS = (3.5, 7, 14, 28)

Curves = dict[str, list[tuple[float, float]]]


def compare(trace: Trace, days: float, curves: Curves) -> None:
    """Print each policy's result with a budget of one fetch per page in so many days."""
    ours, estimate = replay_hotspider(trace, days * DAY)
    outcomes = {"hotspider": ours} | {
        name: replay_peer(trace, peer, ours.fetches) for name, peer in PEERS.items()
    }
    print(f"\n{trace.name}: {len(trace.pages)} pages, a budget of one fetch per page in {days:g} days")
    for name, outcome in outcomes.items():
        stale, age = outcome.stale / trace.page_time, outcome.age / trace.page_time / 3600
        spacing = trace.page_time / outcome.fetches / DAY
        print(
            f"  {name:13} a fetch in {spacing:5.2f} days  stale {stale:6.2%}"
            f"  ({outcome.stale / ours.stale:4.2f}x ours)  age {age:6.2f} h"
        )
        curves.setdefault(name, []).append((7 / spacing, 100 * stale))
    print(
        f"  hotspider's own estimate:            stale {estimate.stale / trace.page_time:6.2%}"
        f"                age {estimate.age / trace.page_time / 3600:6.2f} h"
    )


def plot(curves_by_trace: dict[str, Curves], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.6 * len(curves_by_trace), 3.6), layout="constrained")
    for index, (title, curves) in enumerate(curves_by_trace.items(), 1):
        axes = figure.add_subplot(1, len(curves_by_trace), index)
        for name, points in curves.items():
            axes.plot(*zip(*points, strict=True), "o-" if name == "hotspider" else ".--", label=name)
        axes.set(title=title, xlabel="fetches per page per week", ylabel="time stale (%)", ylim=(0, None))
        axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--pages", type=int, help="replay only a sample of each trace's pages")
    parser.add_argument("--plot", type=Path, help="replay more budgets, and draw them in this file")
    arguments = parser.parse_args()
    curves: dict[str, Curves] = {}
    for path in sorted(arguments.data.glob("traces/*.pages.tsv")):
        trace = read_trace(path, arguments.pages)
        for days in PLOTTED_DAYS if arguments.plot else (7,):
            compare(trace, days, curves.setdefault(trace.name, {}))
    for trace in synthetic_traces(min(arguments.pages or 400, 400)):
        compare(trace, 7, {})
    for region in ("chinese", "taiwan"):  # the world's are mostly feeds, recorded as their new items only
        for path in arguments.data.glob(f"history/{region}-*.jsonl.gz"):
            report_lists(path)
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
