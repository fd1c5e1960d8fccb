"""One round of the model's work on the hot stories of a period."""

from functools import cache

from hotspider.llm import judge
from hotspider.llm.asking import LanguageModel
from hotspider.llm.writing import translate_headlines, write_accounts
from hotspider.storage.revisions import Revisions
from hotspider.stories.grouping import update_stories
from hotspider.stories.reading import top_stories
from hotspider.stories.threads import top_threads
from hotspider.trends.scope import Period

LEASE = "language model"
JUDGED = 100
"""The hottest stories."""
_TRANSLATED, _TOLD = 50, 10  # threads
_OF_A_THREAD = 4


async def work_on_stories(model: LanguageModel, period: Period, may_send: judge.MaySend) -> None:
    """The judge goes first, since a story that it joins needs no translation."""
    store, is_public = model.store, cache(may_send)
    await update_stories(store, wait=True)
    if await judge.is_fit(model):
        for step in (judge.take_out_strays, judge.settle_counterparts):
            await step(model, [one.id for one in await top_stories(store, period, limit=JUDGED)], is_public)
    if not (threads := await top_threads(store, period, limit=_TRANSLATED)):
        return
    shown = [story for thread in threads for story in thread.stories[:_OF_A_THREAD]]
    told = [
        *(thread.stories[0] for thread in threads[:_TOLD]),
        *await top_stories(store, period, limit=_TOLD),
    ]
    for write, stories in ((translate_headlines, shown), (write_accounts, told)):
        await write(model, stories, is_public)
        await Revisions(store).note(min(story.first_seen for story in stories))
