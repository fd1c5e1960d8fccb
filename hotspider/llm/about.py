"""`match: {about: …}`: the model's verdict on alerts that meet a watch's other conditions."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from pydantic import BaseModel, Field

from hotspider.config.catalogue import Catalogue
from hotspider.config.watches import Watch
from hotspider.items import utc_now
from hotspider.llm.asking import LONGEST_TITLE, Job, LanguageModel, Sentences, may_send
from hotspider.llm.kinship import is_fit
from hotspider.storage.alerts import Alert, Alerts, alert_id
from hotspider.storage.llm import Question, Unjudged
from hotspider.storage.store import Store

PATIENCE = timedelta(minutes=30)
"""An alert waits so long for the model, and is then sent unjudged."""
UNJUDGED = "Not judged by the language model."

_LONGEST_TEXT = 600
_SAMPLE, _SAMPLE_SECONDS = 40, 25


class Relevance(BaseModel):
    reason: Sentences = Field(max_length=240)
    matches: bool


_JOB = Job(
    "about",
    "Decide for each item, in whatever language, whether it is about this topic: {topic}\n"
    "Give a reason of at most 15 words, in the language of the topic.",
    Relevance,
    '{"reason": "...", "matches": true or false}',
    batch=20,
)


async def judge_waiting(
    model: LanguageModel, watch: Watch, catalogue: Catalogue, tell: Callable[[list[Alert]], Awaitable[None]]
) -> None:
    """`tell` is given those that match, and those that cannot be judged or have waited long enough."""
    queue = Unjudged(model.store)
    waiting = await queue.waiting(watch.name)
    for start in range(0, len(waiting), _JOB.batch):
        some = waiting[start : start + _JOB.batch]
        verdicts = await _verdicts(model, watch, catalogue, [alert for alert, _ in some])
        for alert, since in some:
            if alert.id not in verdicts and (
                utc_now() - since >= PATIENCE or not model.store.options.llm_url
            ):
                verdicts[alert.id] = _noted(alert, f"{UNJUDGED} {model.trouble}")
        if told := list(filter(None, verdicts.values())):
            await tell(told)
        await queue.remove(verdicts)


async def judge_sample(
    store: Store, watch: Watch, catalogue: Catalogue, alerts: list[Alert]
) -> tuple[list[Alert], list[str]]:
    """For a dry run, oldest first: those of the newest that it would send, and what the user must know."""
    if not watch.about:
        return alerts, []
    model, newest = LanguageModel(store, seconds=_SAMPLE_SECONDS), alerts[::-1][:_SAMPLE]
    verdicts = await _verdicts(model, watch, catalogue, newest)
    notes = [f"{len(alerts):,} met the other conditions, and the newest {len(verdicts)} were put to `about`."]
    if model.trouble:
        notes.append(f"The language model: {model.trouble} What it cannot judge is sent, and marked so.")
    return [told for alert in newest[::-1] if (told := verdicts.get(alert.id))], notes


async def entries_let_through(store: Store, watch: Watch, entries: Iterable[str]) -> dict[str, bool]:
    """Those of them that the model has not rejected, each with whether it has judged it."""
    waiting = {str(alert.entry): False for alert, _ in await Unjudged(store).waiting(watch.name)}
    told = await Alerts(store).get(alert_id(watch.name, entry) for entry in set(entries))
    return waiting | {str(alert.entry): not (alert.news or "").startswith(UNJUDGED) for alert in told}


async def _verdicts(
    model: LanguageModel, watch: Watch, catalogue: Catalogue, alerts: Sequence[Alert]
) -> dict[str, Alert | None]:
    """By id, the alert to send, or None if it does not match. One that may yet be judged is left out."""
    job = replace(_JOB, task=_JOB.task.format(topic=watch.about))
    questions = {one.id: _question(watch, one) for one in alerts if may_send(catalogue, one.source)}
    is_unfit = bool(questions) and not await is_fit(model) and not model.trouble
    answers = {} if is_unfit else await model.answers(job, list(questions.values()))
    verdicts: dict[str, Alert | None] = {}
    for alert in alerts:
        if not (question := questions.get(alert.id)):
            verdicts[alert.id] = _noted(alert, f"{UNJUDGED} Its source lacks `send_to_llm: true`.")
        elif is_unfit:  # its "no" would lose the alert
            verdicts[alert.id] = _noted(alert, f"{UNJUDGED} It gets easy questions wrong.")
        elif answer := answers.get(question.id):
            verdicts[alert.id] = _noted(alert, f"Language model: {answer.reason}") if answer.matches else None
        elif question.id in answers:
            verdicts[alert.id] = _noted(alert, f"{UNJUDGED} It gave no usable answer.")
    return verdicts


def _question(watch: Watch, alert: Alert) -> Question:
    data = {"title": alert.title[:LONGEST_TITLE]}
    if text := "\n".join(filter(None, [alert.news, alert.excerpt or alert.summary])):
        data["text"] = text[:_LONGEST_TEXT]
    return Question(id=_JOB.id_of(watch.about, data), data=data, sources=[alert.source])


def _noted(alert: Alert, note: str) -> Alert:
    return replace(alert, news="\n".join(filter(None, [note, alert.news])))
