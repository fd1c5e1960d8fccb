import asyncio
import os
import signal
from dataclasses import replace
from functools import partial

import pytest

from hotspider.fetching import runtime
from hotspider.query.errors import LimitError
from hotspider.query.limits import HTTP_LIMITS
from hotspider.query.tables.base import MAX_MEMORY, compute

ENDLESS_XPATH = "//p[count(//p[count(//p[count(//p) > 0]) > 0]) > 0]"


def test_too_many_fetches_are_refused_before_the_first(serve, ask):
    site = serve()
    with pytest.raises(LimitError, match="limit of 50"):
        ask("select * from html where url in (@urls)", urls=[f"{site.url}/{n}" for n in range(51)])
    assert site.hits == []


def test_fetched_bytes_and_an_answers_size_are_limited(serve, ask):
    small = replace(HTTP_LIMITS, megabytes=1)
    with pytest.raises(LimitError, match="reads more than the limit of 1 MB"):
        ask("select * from html where url=@url", small, url=serve({"/": "x" * (2**20 + 1)}).url)
    nested = serve({"/": "<div>" * 50 + "x" * 50_000}).url
    with pytest.raises(LimitError, match="answer is larger"):
        ask("select * from html where url=@url and css='div'", small, url=nested)


def test_an_endless_xpath_is_stopped_and_holds_up_no_other_query(serve, engine, rows):
    variables = {"url": serve({"/": "<p>x</p>" * 2000}).url, "endless": ENDLESS_XPATH, "quick": "count(//p)"}
    statement = "select * from html where url=@url and xpath=@"
    assert rows(statement + "quick", **variables) == [{"content": 2000}]

    async def both():
        endless = asyncio.create_task(engine.run(statement + "endless", variables, HTTP_LIMITS))
        await asyncio.sleep(0.2)
        answer = await engine.run(statement + "quick", variables, HTTP_LIMITS)
        assert answer.records() == [{"content": 2000}]
        assert endless.cancel()
        await engine.run(statement + "endless", variables, replace(HTTP_LIMITS, seconds=0.5))

    with pytest.raises(LimitError, match=r"longer than the limit of 0\.5 s"):
        runtime.run(both())


def test_a_worker_is_held_to_its_memory_and_replaced_when_it_dies():
    with pytest.raises(LimitError, match="2 GB"):
        runtime.run(compute(partial(bytes, MAX_MEMORY), HTTP_LIMITS))
    with pytest.raises(LimitError, match="was stopped"):
        runtime.run(compute(partial(signal.raise_signal, signal.SIGKILL), HTTP_LIMITS))
    assert runtime.run(compute(os.getppid, HTTP_LIMITS)) == os.getpid()
