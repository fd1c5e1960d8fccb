"""The floor: aiohttp and selectolax, with no robots.txt and storing nothing: bare_site.py URL CONCURRENCY"""

import asyncio
import sys
from urllib.parse import urljoin

import aiohttp
import uvloop
from selectolax.lexbor import LexborHTMLParser


async def main(start, concurrency):
    root, seen, queue = "/".join(start.split("/")[:3]), {start}, asyncio.Queue()
    queue.put_nowait(start)

    async def work(session):
        while url := await queue.get():
            async with session.get(url) as response:
                tree = LexborHTMLParser(await response.read() if "html" in response.content_type else b"")
            for href in {(a.attributes["href"] or "").partition("#")[0] for a in tree.css("a[href]")}:
                link = root + href if href.startswith("/") else urljoin(url, href)
                if link.startswith(root) and link not in seen:
                    seen.add(link)
                    queue.put_nowait(link)
            queue.task_done()

    async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as workers:
        for _ in range(concurrency):
            workers.create_task(work(session))
        await queue.join()
        for _ in range(concurrency):
            queue.put_nowait(None)


uvloop.run(main(sys.argv[1], int(sys.argv[2])))
