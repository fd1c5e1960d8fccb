"""One request to an OpenAI-compatible chat API, and what each way of failing means."""

import asyncio
import re
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from hotspider.config.options import Options
from hotspider.config.templates import mask
from hotspider.errors import HotspiderError
from hotspider.items import utc_now
from hotspider.scheduling.pace import parse_retry_after

MOST_TOKENS = 3000
"""Of one answer. A model that reasons first spends most of them on that."""

_REST_SECONDS, _LONGEST_REST = 120, 86400
_TOO_LONG = re.compile(r"context[ _](length|size|window)|too (long|many tokens)", re.IGNORECASE)
_THIS_MACHINE = re.compile(r"localhost|127\.[\d.]+|::1")


class ModelAway(HotspiderError):
    """No question can be asked for `seconds`."""

    def __init__(self, message: str, seconds: float = _REST_SECONDS) -> None:
        super().__init__(message)
        self.seconds = min(seconds, _LONGEST_REST)


class TooSlow(ModelAway):
    """It may be stuck, or only need fewer questions at a time."""


class Unusable(HotspiderError):
    """This request got no answer that can be used, although a shorter or another one may."""


class Said(NamedTuple):
    text: str
    is_cut: bool
    tokens: int | None


class _ChatMessage(BaseModel):
    content: str | None = None


class _ChatChoice(BaseModel):
    message: _ChatMessage
    finish_reason: str | None = None


class _ChatUsage(BaseModel):
    total_tokens: int | None = Field(None, ge=0, lt=10**9)


class _ChatCompletion(BaseModel):
    choices: list[_ChatChoice] = Field(min_length=1)
    usage: _ChatUsage | None = None


class Chat:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._takes_options = True

    async def say(self, task: str, data: str, schema: dict[str, Any], seconds: float) -> Said:
        """Raises ModelAway or Unusable."""
        if not self._options.llm_model:
            raise ModelAway("HOTSPIDER_LLM_MODEL is not set.")
        await asyncio.to_thread(import_module, "openai")  # it would stall a crawl for a second
        import openai

        messages = [{"role": "system", "content": task}, {"role": "user", "content": data}]
        body: dict[str, Any] = {"model": self._options.llm_model, "messages": messages}
        if self._takes_options:
            form = {"type": "json_schema", "json_schema": {"name": "answers", "schema": schema}}
            body |= {"response_format": form, "temperature": 0, "max_tokens": MOST_TOKENS}
        try:
            async with asyncio.timeout(seconds):
                reply = _ChatCompletion.model_validate_json(await self._post(body))
        except TimeoutError:
            raise TooSlow(f"It did not answer within {seconds:.0f} s.") from None
        except openai.APIConnectionError:
            raise ModelAway("It cannot be reached at HOTSPIDER_LLM_URL.") from None
        except ValidationError:
            raise ModelAway("What answers at HOTSPIDER_LLM_URL is no chat API.") from None
        except openai.APIStatusError as error:
            status, said = error.status_code, self._reason(error.body)
            if status == 413 or (status != 429 and _TOO_LONG.search(said)):
                raise Unusable("A question was too long for its context.") from None
            if status in (400, 422) and self._takes_options:  # each is refused by some service or model
                self._takes_options = False
                return await self.say(task, data, schema, seconds)
            if status in (400, 422):  # such as a service's filter on what it is asked about
                raise Unusable(f"It refused a question: {said}") from None
            if status == 401:
                raise ModelAway("It refused HOTSPIDER_LLM_KEY (HTTP 401).") from None
            wait = parse_retry_after(error.response.headers.get("retry-after"), utc_now())
            raise ModelAway(f"It answered HTTP {status}: {said}", wait or _REST_SECONDS) from None
        choice = reply.choices[0]
        tokens = reply.usage.total_tokens if reply.usage else None
        return Said(choice.message.content or "", choice.finish_reason == "length", tokens)

    async def _post(self, body: dict[str, Any]) -> bytes:
        import httpx2
        import openai

        url = str(self._options.llm_url)
        may_use_proxy = not _THIS_MACHINE.fullmatch(urlsplit(url).hostname or "")
        async with openai.AsyncOpenAI(
            base_url=url,
            # Whatever is left out here, the client takes from OPENAI_*, which is meant for another host.
            api_key=self._options.llm_key or "none",
            default_headers=dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit),  # type: ignore[arg-type]
            http_client=await asyncio.to_thread(httpx2.AsyncClient, trust_env=may_use_proxy),
            max_retries=0,
            timeout=None,
        ) as client:
            return (await client.post("/chat/completions", body=body, cast_to=httpx2.Response)).content

    def _reason(self, body: object) -> str:
        text = str(body.get("message", body) if isinstance(body, dict) else body or "no reason given")
        return " ".join(mask(text, (self._options.llm_key or "",)).split())[:200]
