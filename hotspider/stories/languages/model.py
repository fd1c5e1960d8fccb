"""Finds the model that HOTSPIDER_MODEL names, and fetches it once."""

import logging
from functools import cache
from pathlib import Path

from hotspider.config.options import DEFAULT_MODEL
from hotspider.config.proxies import proxy_for_library
from hotspider.errors import HotspiderError

OFF = "off"
FILES = ("config.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors")

_REVISIONS = {DEFAULT_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"}
_ANSWER_SECONDS = 4


class NoModel(HotspiderError):
    def __init__(self, model: str, reason: str) -> None:
        super().__init__(
            f"Stories are joined by their words only, since the model `{model}` {reason}. To join Chinese "
            "and English ones, set HF_ENDPOINT to a mirror of the hub, or HOTSPIDER_MODEL to a folder with "
            "the model. HOTSPIDER_MODEL=off does without."
        )


def is_folder(model: str) -> bool:
    """A name on the hub is `owner/model`."""
    return model.count("/") != 1 or model.startswith(("/", ".", "~")) or Path(model).is_dir()


def at_hand(model: str) -> Path | None:
    """Its folder, if nothing needs to be fetched."""
    if is_folder(model):
        folder = Path(model).expanduser()
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise NoModel(model, f"lacks {missing[0]}" if folder.is_dir() else "is not a folder")
        return folder
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(model, name, revision=_REVISIONS.get(model)) for name in FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def check_hub(model: str) -> int:
    """The bytes to fetch. The hub's client would try for minutes before it gave up."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    _route_downloads()
    try:
        url = hf_hub_url(model, FILES[-1], revision=_REVISIONS.get(model))
        return get_hf_file_metadata(url, timeout=_ANSWER_SECONDS).size or 0
    except Exception as error:  # the client raises its own kinds, its HTTP library's and OSError
        raise NoModel(model, f"cannot be fetched ({_brief(error)})") from None


def fetch(model: str) -> Path:
    """It blocks. The hub's client shows the progress, if there is a terminal."""
    from huggingface_hub import hf_hub_download

    _route_downloads()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        paths = [hf_hub_download(model, name, revision=_REVISIONS.get(model)) for name in FILES]
    except Exception as error:
        raise NoModel(model, f"cannot be fetched ({_brief(error)})") from None
    return Path(paths[0]).parent


@cache
def _route_downloads() -> None:
    """To HF_ENDPOINT alone, and through the proxy that a crawl would use."""
    import httpx2
    from huggingface_hub import constants, set_client_factory
    from huggingface_hub.utils._http import hf_request_event_hook

    constants.HF_HUB_DISABLE_XET = True  # Xet has a host of its own, and a client of its own
    through = cache(lambda proxy: httpx2.HTTPTransport(proxy=proxy))

    class Routed(httpx2.BaseTransport):
        def handle_request(self, request: httpx2.Request) -> httpx2.Response:
            return through(proxy_for_library(str(request.url))).handle_request(request)

    hooks = {"request": [hf_request_event_hook]}  # it sees to HF_HUB_OFFLINE
    set_client_factory(
        lambda: httpx2.Client(transport=Routed(), event_hooks=hooks, follow_redirects=True, timeout=None)
    )


def _brief(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")[:200]
