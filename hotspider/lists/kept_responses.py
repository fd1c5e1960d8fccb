"""The response that last made each source fail, kept on disk for `hotspider try --file`."""

import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from hotspider.config.options import Options
from hotspider.messages import Reply

MAX_KEPT = 2 * 2**20


def failure_path(options: Options, name: str) -> Path:
    return options.data_dir / "failures" / f"{quote(name, safe='')}.response"


def keep_failure(options: Options, name: str, reply: Reply) -> Path | None:
    """Where it was kept, if it could be."""
    path = failure_path(options, name)
    headers = {"content-type": reply.headers.get("content-type", "")}
    facts = {"url": reply.url, "status": reply.status, "headers": headers, "rendered": reply.rendered}
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(reply.body[:MAX_KEPT])
        path.with_suffix(".json").write_text(json.dumps(facts))
        return path
    return None


def last_failure(options: Options, name: str) -> Reply | None:
    path = failure_path(options, name)
    with suppress(OSError, ValueError):
        return Reply(body=path.read_bytes(), **json.loads(path.with_suffix(".json").read_text()))
    return None


def forget_failure(options: Options, name: str) -> None:
    path = failure_path(options, name)
    with suppress(OSError):
        path.unlink()
        path.with_suffix(".json").unlink()
