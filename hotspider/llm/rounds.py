"""One round of the model's work on the hot stories of a period."""

from functools import cache

from hotspider.llm import judge
from hotspider.llm.asking import LanguageModel
from hotspider.llm.kinship import is_fit
from hotspider.llm.writing import translate_headlines, write_accounts
from hotspider.storage.revisions import Revisions
from hotspider.storage.store import Store
from hotspider.stories.grouping import update_stories
from hotspider.stories.reading import top_stories
from hotspider.stories.threads import top_threads
from hotspider.trends.scope import Period

LEASE = "language model"
_JUDGES_SHARE = 0.5  # of the budget, so that some is left for writing
_WEEDED, _PAIRED = 30, 100  # stories
_TRANSLATED, _TOLD = 50, 10  # threads
_OF_A_THREAD = 4


async def _judge_stories(store: Store, period: Period, may_send: judge.MaySend) -> None:
    await update_stories(store, wait=True)
    model = LanguageModel(store, share=_JUDGES_SHARE)
    for step, most in ((judge.take_out_strays, _WEEDED), (judge.settle_counterparts, _PAIRED)):
        await step(model, [one.id for one in await top_stories(store, period, limit=most)], may_send)


async def work_on_stories(model: LanguageModel, period: Period, may_send: judge.MaySend) -> None:
    """The judge goes first, since a story that it joins needs no translation."""
    store, is_public = model.store, cache(may_send)
    if not await is_fit(model):
        return
    await _judge_stories(store, period, is_public)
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
