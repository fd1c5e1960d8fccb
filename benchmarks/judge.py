"""Scores the language model's judging of stories on the labelled days, and counts what a day costs."""

import argparse
import asyncio
import json
from collections.abc import Hashable, Iterator
from datetime import timedelta

from benchmarks.events import DAYS, LABELS, day_of, report
from benchmarks.story_measures import across_languages, read_labels, stray_share
from benchmarks.workspace import CHINESE_WEEK, WORLD_WEEK, hotspider, workspace
from hotspider.config.options import DEFAULT_MODEL, Options
from hotspider.demo.server import Answer, Hit, LocalSite
from hotspider.llm import kinship
from hotspider.llm.asking import LanguageModel
from hotspider.llm.rounds import work_on_stories
from hotspider.storage.llm import ModelRecords, today
from hotspider.storage.store import Store, open_store
from hotspider.stories.languages.linking import Linking
from hotspider.stories.reading import top_stories
from hotspider.text.words import as_headline, has_chinese
from hotspider.trends.scope import Period

WORLD_DAYS = [day for day in DAYS if (LABELS / f"world-{day}.jsonl").is_file()]


class Oracle:
    """An endpoint that answers from one day's labels. It shows the ceiling of our candidates, and no more."""

    def __init__(self) -> None:
        self.site = LocalSite({"/v1/chat/completions": self._answer})
        self._labels: list[dict[str, Hashable]] = []
        self._subjects: dict[str, Hashable] = {}

    def learn(self, day: str) -> None:
        def read(name: str, *, threads: bool = False) -> dict[str, Hashable]:
            labels = read_labels(LABELS / f"{name}.jsonl", threads=threads)
            return labels | {as_headline(title): label for title, label in labels.items()}

        self._labels, self._subjects = [read(f"world-{day}"), read(day)], read(day, threads=True)

    def _verdict(self, a: list[str], b: list[str]) -> str:
        """Where the labels are silent it is `related`, which joins nothing and takes nothing out."""
        if trial := [is_same for *pair, is_same in kinship.TRIAL if pair == [*a, *b]]:
            return "same" if trial[0] else "different"
        for labels, if_shared in (*((one, "same") for one in self._labels), (self._subjects, "related")):
            ours, theirs = ({labels[title] for title in side if title in labels} for side in (a, b))
            if ours & theirs:
                return if_shared
        return "different" if ours and theirs else "related"

    def _think(self, item: dict) -> dict[str, str]:
        if "reports" in item:  # filler of a usual length, for the count of tokens
            return {"en": "word " * 60, "zh": "字" * 100}
        if "into" in item:
            return {"text": "word " * 14 if item["into"] == "English" else "字" * 25}
        return {"verdict": self._verdict(item["a"], item["b"])}

    def _answer(self, hit: Hit) -> Answer:
        items = json.loads(json.loads(hit.body)["messages"][1]["content"])
        answers = json.dumps({name: self._think(item) for name, item in items.items()}, ensure_ascii=False)
        return Answer.json({"choices": [{"message": {"content": answers}, "finish_reason": "stop"}]})


async def scores(store: Store, day: str) -> dict[str, float]:
    stories = await top_stories(store, Period(*day_of(day)))
    titles = {story.id: [entry.title for entry in story.entries] for story in stories}
    found = {title: story for story, own in reversed(titles.items()) for title in own}
    english, chinese = (read_labels(LABELS / f"world-{day}.jsonl", language=one) for one in ("en", "zh"))
    with_chinese = {story for story, own in titles.items() if any(map(has_chinese, own))}
    across = across_languages(found, english, chinese, with_chinese)
    figures = {"Across languages: precision": across.precision, "Across languages: F1": across.f1}
    if subjects := read_labels(LABELS / f"{day}.jsonl", threads=True):
        figures["Stray titles"] = stray_share(titles.values(), subjects)
    return figures


def rounds_of(day: str, count: int) -> Iterator[Period]:
    """The last 24 hours, as they are at so many moments of the day. The last is the day itself."""
    start, end = day_of(day)
    for number in range(1, count + 1):
        until = start + (end - start) * number / count
        yield Period(until - timedelta(days=1), until)


async def measure(options: Options, oracle: Oracle | None, rounds: int, days: list[str]) -> None:
    figures = []
    async with open_store(options) as store:
        await Linking(store).wait()
        for day in days:
            figures += [(f"{name}, before", day, one) for name, one in (await scores(store, day)).items()]
        for day in days:
            if oracle:
                oracle.learn(day)
            model, before = LanguageModel(store), await ModelRecords(store).usage(today(options))
            for period in rounds_of(day, rounds):
                await work_on_stories(model, period, may_send=lambda _: True)
            used = await ModelRecords(store).usage(today(options))
            print(
                f"{day}: {used.requests - before.requests} requests, {used.tokens - before.tokens:,} tokens,",
                f"{used.unusable - before.unusable} unusable answers.",
                model.trouble
                or ("" if await kinship.is_fit(model) else "It failed the trial, and was not used."),
            )
            figures += [(f"{name}, judged", day, one) for name, one in (await scores(store, day)).items()]
    report("Answers from the labels: a ceiling" if oracle else f"Judged by {options.llm_model}", figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", action="store_true", help="answer from the labels, not HOTSPIDER_LLM_URL")
    parser.add_argument("--rounds", type=int, default=1, help="in a day. An endless crawl makes 96")
    parser.add_argument("--day", choices=WORLD_DAYS, help="only this one")
    arguments, given = parser.parse_args(), Options.from_environment()
    if not (WORLD_DAYS and (arguments.labels or given.llm_url)):
        parser.error(f"this needs the labels in {LABELS}, and HOTSPIDER_LLM_URL or --labels")
    oracle = Oracle() if arguments.labels else None
    endpoint = given.model_dump(include={"llm_url", "llm_model", "llm_key"})
    if oracle:
        endpoint = {"llm_url": f"{oracle.site.url}/v1", "llm_model": "labels"}
    with workspace() as plain:
        options = plain.model_copy(update={"model": DEFAULT_MODEL, "llm_budget": 10**7, **endpoint})
        hotspider(options, "import", CHINESE_WEEK, WORLD_WEEK)
        days = [arguments.day] if arguments.day else WORLD_DAYS
        asyncio.run(measure(options, oracle, arguments.rounds, days))


if __name__ == "__main__":
    main()
