"""Pieces of the scripted pages that these tests serve."""

import time

from hotspider.demo.server import Answer


def page(script, body=""):
    """A page with an empty list. Its script can `add(titles)`, and `load(url)` them as JSON."""
    return f"""<!doctype html><title>Board</title><ul></ul>{body}<script>
    const add = titles => titles.forEach(title =>
        document.querySelector("ul").appendChild(document.createElement("li")).append(title));
    const load = (url, options) => fetch(url, options).then(reply => reply.json()).then(add);
    {script}</script>"""


def batches(count):
    """Answers `?page=N` with two titles, and with none from page `count` on."""

    def answer(hit):
        number = int(hit.query["page"])
        return Answer.json([f"{number}a", f"{number}b"] if number < count else [])

    return answer


def endless(start=b"", type="text/html"):
    def drip():
        yield start
        for _ in range(300):
            time.sleep(0.2)
            yield b" "

    return lambda hit: Answer(drip(), type=type)
