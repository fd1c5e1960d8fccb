"""`hotspider llm`: give the language model the hot stories now."""

from functools import partial

from hotspider.cli.choices import Since, Until
from hotspider.cli.output import console, plain
from hotspider.config.catalogue import load_catalogue
from hotspider.config.options import Options
from hotspider.errors import HotspiderError, UsageError
from hotspider.health.llm import model_report
from hotspider.llm.asking import LanguageModel, may_send
from hotspider.llm.rounds import LEASE, work_on_stories
from hotspider.storage.leases import Leases
from hotspider.storage.store import open_store
from hotspider.trends.scope import recent_typed_period


async def llm(since: Since = None, until: Until = None) -> None:
    """Have your language model judge, translate and sum up the hot stories. Example: hotspider llm"""
    options = Options.from_environment()
    if not options.llm_url:
        raise UsageError("Set HOTSPIDER_LLM_URL and HOTSPIDER_LLM_MODEL first.")
    catalogue = load_catalogue(options.config_dir)
    async with open_store(options) as store, Leases(store).wait_for(LEASE):
        model = LanguageModel(store)
        await work_on_stories(
            model, await recent_typed_period(store, since, until), partial(may_send, catalogue)
        )
        usage, notices = await model_report(store, catalogue) or ("", [])
    for line in (usage, *(notice for notice in notices if notice.message != model.trouble)):
        console().print(plain(line), soft_wrap=True)
    if model.trouble:
        raise HotspiderError(f"The language model did not finish. {model.trouble}")
