"""A stand-in for an OpenAI-compatible chat API, with the answers and refusals that its docs give."""

import json

from hotspider.demo.server import Answer
from hotspider.llm.kinship import TRIAL

KEY = "sk-test-0123456789"
EASY = {json.dumps({"a": [a], "b": [b]}): is_same for a, b, is_same in TRIAL}


def completion(content, finish_reason="stop"):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content},
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
    return Answer.json({"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice], "usage": usage})


def refusal(status, message, code=None, **headers):
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return Answer.json({"error": error}, status=status, headers=headers)


class Endpoint:
    """`think` answers one item. `reply` makes the response, from the request's body and all the answers."""

    def __init__(self, serve):
        self.think = lambda item: {}
        self.reply = lambda body, answers: completion(json.dumps(answers))
        self.is_fit = True
        self.bodies = []
        self.site = serve({"/v1/chat/completions": self._answer})

    @property
    def batches(self):
        return [list(json.loads(body["messages"][1]["content"]).values()) for body in self.bodies]

    def has_seen(self, text):
        return text in json.dumps(self.bodies, ensure_ascii=False)

    def _think(self, item):
        if (is_same := EASY.get(json.dumps(item))) is None:
            return self.think(item)
        return {"verdict": "same" if is_same or not self.is_fit else "different"}

    def _answer(self, hit):
        given = {name.lower(): value for name, value in hit.headers.items()}["authorization"]
        if given != f"Bearer {KEY}":
            return refusal(401, f"Incorrect API key provided: {given[7:]}.", "invalid_api_key")
        self.bodies.append(body := json.loads(hit.body))
        items = json.loads(body["messages"][1]["content"])
        return self.reply(body, {number: self._think(item) for number, item in items.items()})
