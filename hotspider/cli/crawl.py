"""`hotspider crawl`, which is `scrapy crawl` from any folder, and `schedule`, which starts one on Scrapyd."""

import asyncio
import os
from typing import Annotated

import typer

from hotspider.config.options import project_folder, read_scrapy_cfg, settings_module
from hotspider.errors import HotspiderError, UsageError


def crawl(
    context: typer.Context,
    name: Annotated[
        str, typer.Argument(help="A list, a site, or `trending` for every enabled list.")
    ] = "trending",
) -> None:
    """Crawl, with the options of `scrapy crawl`, as in: hotspider crawl trending -a mode=due -O out.csv"""
    from scrapy.cmdline import execute

    os.environ["SCRAPY_SETTINGS_MODULE"] = settings_module()
    spider = ["trending", name] if name.startswith("-") else [name]
    execute(["scrapy", "crawl", *spider, *context.args])


async def schedule(
    name: Annotated[str, typer.Argument(help="A list, a site, or `trending`.")],
    arguments: Annotated[
        list[str] | None, typer.Option("-a", help="A spider argument, as NAME=VALUE.")
    ] = None,
) -> None:
    """Start a source on each Scrapyd target in scrapy.cfg, as in: hotspider schedule docs -a mode=due"""
    if malformed := [text for text in arguments or () if "=" not in text]:
        raise UsageError(f"Expected -a NAME=VALUE, not -a {malformed[0]}")
    # Through `source`, because Scrapyd's cached list of spiders misses files added since the deploy.
    job = {**dict(text.split("=", 1) for text in arguments or ()), "spider": "source", "source": name}
    if not any(await asyncio.gather(*(_schedule(*target, job) for target in _targets().items()))):
        raise HotspiderError("No target took the job.")


def _targets() -> dict[str, dict[str, str]]:
    """As scrapyd-deploy reads them: each `[deploy:NAME]` starts from `[deploy]`."""
    config = read_scrapy_cfg(project_folder())
    shared = dict(config["deploy"]) if "deploy" in config else {}
    sections = {
        name.partition(":")[2] or "default": name for name in config if name.partition(":")[0] == "deploy"
    }
    targets = {name: {**shared, **config[section]} for name, section in sections.items()}
    if targets := {name: target for name, target in targets.items() if "url" in target}:
        return targets
    raise UsageError("There is no Scrapyd target: add a [deploy:NAME] section with a `url` to scrapy.cfg.")


async def _schedule(name: str, target: dict[str, str], job: dict[str, str]) -> bool:
    import aiohttp

    login = (
        aiohttp.encode_basic_auth(target["username"], target.get("password", ""))
        if "username" in target
        else None
    )
    try:
        async with aiohttp.request(
            "POST",
            f"{target['url'].rstrip('/')}/schedule.json",
            data={**job, "project": target.get("project", "hotspider")},
            headers={"Authorization": login} if login else None,
            timeout=aiohttp.ClientTimeout(60),
        ) as response:
            answer = await response.json() if response.ok else {"message": f"HTTP {response.status}"}
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        answer = {"message": str(error) or "no answer"}
    print(
        f"{name}: job {answer['jobid']}" if "jobid" in answer else f"{name}: failed: {answer.get('message')}"
    )
    return "jobid" in answer
