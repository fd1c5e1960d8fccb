"""What `status` and `doctor` say of the language model."""

from hotspider.config.catalogue import Catalogue
from hotspider.errors import Notice
from hotspider.storage.llm import ModelRecords, Unjudged, setting_of, today
from hotspider.storage.store import Store


async def model_report(store: Store, catalogue: Catalogue) -> tuple[str, list[Notice]] | None:
    """What it has used today, and what is amiss. None if it is neither set nor needed."""
    options, records = store.options, ModelRecords(store)
    if not options.llm_url:
        if not (asking := [one.name for one in catalogue.watches.values() if one.enabled and one.about]):
            return None
        message = f"Without it, `about` lets everything through, in: {', '.join(asking)}."
        return "It is off.", [Notice(message, "Set HOTSPIDER_LLM_URL and HOTSPIDER_LLM_MODEL.")]
    used, state = await records.usage(today(options)), await records.state(setting_of(options))
    usage = f"Today: {used.tokens:,} of {options.llm_budget:,} tokens, in {used.requests:,} requests."
    if used.unusable:
        usage += f" Answers that could not be used: {used.unusable:,}."
    if waiting := await Unjudged(store).count():
        usage += f" Alerts that wait for it: {waiting:,}."
    notices = [Notice(state.trouble, "Everything else works without it.")] if state.trouble else []
    if state.is_unfit:
        message = "It got easy pairs of headlines wrong, so it is not used."
        notices.append(Notice(message, "Choose a larger model that reads Chinese."))
    return usage, notices
