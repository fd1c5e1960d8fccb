"""The official client, over both transports."""

import asyncio
import json
import re
from datetime import timedelta

import httpx2
import pytest
import requests
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from hotspider.items import utc_now
from hotspider.mcp.lines import MAX_BYTES
from tests.trends.three_days import CHIP, HOSTILE, MILK, PHONE, START, snapshot
from tests.web.server import running_server

TOKEN = "a-long-enough-token"


def talk(transport, conversation, **options):
    async def run():
        async with Client(transport, **options) as client:

            async def call(tool, is_error=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == is_error, result
                return result.content[0].text

            await conversation(client, call)

    asyncio.run(run())


def over_http(server):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=60)
    return streamable_http_client(f"{server.url}/mcp", http_client=http)


@pytest.fixture
def guarded(project):
    project.env["HOTSPIDER_TOKEN"] = TOKEN
    with running_server(project.options) as server:
        yield server


@pytest.fixture(params=["stdio", "http"])
def transport(request, project, cli):
    if request.param == "http":
        return over_http(request.getfixturevalue("guarded"))
    pasted = json.loads(cli("mcp", "--config").out)["mcpServers"]["hotspider"]
    assert project.env["MONGO_URI"] not in pasted["env"].values()
    pasted["env"]["MONGO_URI"] = project.env["MONGO_URI"]
    return StdioServerParameters(**pasted)


def test_every_tool(history, transport, serve):
    site = serve({"/": "<p>private</p>"})

    async def conversation(client, call):
        tools = (await client.list_tools()).tools
        names = {"top_stories", "story", "search", "board", "keywords", "compare", "query", "status"}
        names |= {"rising"}
        names |= {"pages", "read"}
        assert {tool.name for tool in tools if tool.annotations.read_only_hint} == names

        assert (await call("rising")).endswith("Nothing was found.")
        top = await call("top_stories")
        assert CHIP in top and PHONE not in top and "http://news.example/" in top
        assert json.dumps(HOSTILE, ensure_ascii=False) in top and len(top.splitlines()) == 5
        assert PHONE in await call("top_stories", day="2026-03-01", sources="south")
        [story_id] = re.findall(r"id (\w+)", await call("search", text="折叠"))
        assert re.findall(r"\w+ #\d+", await call("story", id=story_id)) == ["north #1", "south #11"]
        assert f'11. "{MILK}" steady' in await call("board", source="north", at="2026-03-01 12:00")
        assert (await call("keywords")).startswith("Keywords, 2026-03-02 22:00 to")
        compared = await call("compare", subjects=["小米", "华为"], since="2026-03-01")
        assert '"小米": share 66.7%, 3 entries, 2 stories, 66.0 hours' in compared and "no data" in compared
        assert MILK in await call("compare", subjects=["苹果"], entries=True)
        counted = await call("query", statement="select source, count(*) from snapshots group by source")
        assert counted.splitlines()[1:] == ['"north", 48', '"south", 48']
        assert "Lists with history: north, south" in await call("status")

        assert "Did you mean `north`" in await call("board", True, source="nrth")
        assert "Did you mean `sources`" in await call("top_stories", True, source="north")
        assert "one list" in await call("board", True, source="north,south")
        assert "is not a time" in await call("top_stories", True, since="soonish")
        assert "syntax error" in await call("query", True, statement="delete from entries")
        await call("query", True, statement=f"select * from html where url='{site.url}'")
        await call("read", True, url=site.url)

    talk(transport, conversation)
    assert not site.hits


def test_answers_are_short_and_go_on_where_they_stop(db, guarded):
    yesterday = (utc_now().replace(hour=12) - timedelta(days=1) - START) / timedelta(hours=1)
    titles = {rank: "".join(chr(0x4E00 + 200 * rank + n) for n in range(200)) for rank in range(1, 31)}
    db.add(snapshot("north", yesterday, titles))

    async def conversation(_, call):
        first = await call("top_stories", day="yesterday")
        [offset] = map(int, re.findall(r"offset=(\d+)", first))
        assert len(first.encode()) <= MAX_BYTES < 8000 and len(first.splitlines()) == offset + 2
        assert f"\n{offset + 1}. " in await call("top_stories", since="yesterday", offset=offset)

    talk(over_http(guarded), conversation, mode="legacy")  # with the handshake of older clients


@pytest.mark.parametrize(("tool", "question"), [("top_stories", {}), ("board", {"source": "north"})])
def test_a_crawl_between_two_calls_repeats_and_skips_nothing(db, guarded, tool, question):
    titles = [PHONE, CHIP, MILK, "春季养生喝什么汤"]
    db.add(snapshot("north", 0, dict(enumerate(titles, 1))))

    async def conversation(_, call):
        first = await call(tool, limit=2, **question)
        await asyncio.to_thread(db.add, *(snapshot(name, 1, {1: titles[3]}) for name in ("north", "south")))
        both = first + await call(tool, limit=2, offset=2, **question)
        assert [both.count(title) for title in titles] == [1] * 4

    talk(over_http(guarded), conversation)


def test_the_server_wants_its_token(guarded):
    with requests.Session() as session:
        session.trust_env = False
        assert session.post(f"{guarded.url}/mcp", json={}).status_code == 401


def test_an_assistant_searches_pages_and_reads_one_to_its_end(put, guarded):
    markdown = "".join(f"Line {number} about the 水壶.\n" for number in range(600))
    put("/kettle", markdown, "Kettle", markdown=markdown)

    async def conversation(_, call):
        [page_id] = re.findall(r"id (\w+)", await call("pages", text="水壺"))
        read, offsets = "", ["0"]
        while offsets:
            answer = await call("read", url=page_id, offset=int(offsets[0]))
            read += "".join(json.loads(line) for line in answer.splitlines()[2:] if line.startswith('"'))
            offsets = re.findall(r"offset=(\d+)", answer)
        assert read == markdown

    talk(over_http(guarded), conversation)
