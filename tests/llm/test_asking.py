import json
import time
from datetime import timedelta

import pytest

from hotspider.items import utc_now
from hotspider.llm.asking import LanguageModel
from hotspider.llm.kinship import JOB
from hotspider.storage.llm import Question
from tests.llm.endpoint import KEY, completion, refusal


@pytest.fixture
def ask(bench, endpoint):
    endpoint.think = lambda item: {"verdict": "same"}

    def ask(count=4):
        questions = [Question(id=str(number), data={"a": number}) for number in range(count)]
        answers = bench.call(lambda store: LanguageModel(store).answers(JOB, questions))
        return [answer and answer.verdict for answer in answers.values()]

    return ask


def health(cli):
    [row] = [row for row in cli("status", "--json") if row["kind"] == "model"]
    return row


def test_each_question_is_asked_once_in_batches_and_status_counts_it(ask, endpoint, cli):
    assert ask(25) == ["same"] * 25 and ask(26) == ["same"] * 26
    assert list(map(len, endpoint.batches)) == [20, 5, 1]
    assert health(cli)["status"] == "ok"
    assert "300 of 500,000 tokens, in 3 requests" in cli("status").out


def test_nothing_is_sent_until_the_url_is_set(ask, endpoint, project):
    del project.env["HOTSPIDER_LLM_URL"]
    assert (ask(), endpoint.bodies) == ([], [])


def test_the_budget_stops_the_asking(ask, endpoint, project, request):
    project.env["HOTSPIDER_LLM_BUDGET"] = "100"
    assert (ask(), endpoint.bodies) == ([], [])
    assert "HOTSPIDER_LLM_BUDGET" in health(request.getfixturevalue("cli"))["warnings"][0]["message"]


@pytest.mark.parametrize("form", ["```json\n%s\n```", "<think>Is it {this}?</think>\nHere you are: %s"])
def test_json_is_found_in_a_fence_or_after_reasoning(ask, endpoint, form):
    endpoint.reply = lambda body, answers: completion(form % json.dumps(answers))
    assert (ask(), len(endpoint.bodies)) == (["same"] * 4, 1)


@pytest.mark.parametrize(
    "failure",
    [
        refusal(400, "This model's maximum context length is 4096 tokens.", "context_length_exceeded"),
        refusal(400, "request (5000 tokens) exceeds the available context size (4096 tokens)", 400),
        completion('{"1": {"verdict": "sa', "length"),
    ],
)
def test_a_batch_that_is_too_long_is_halved(ask, endpoint, failure):
    usual = endpoint.reply
    endpoint.reply = lambda body, answers: failure if len(answers) > 2 else usual(body, answers)
    assert (ask(), list(map(len, endpoint.batches))) == (["same"] * 4, [4, 2, 2])


@pytest.mark.parametrize(
    ("most", "verdicts", "batches", "status"),
    [(10, ["same"] * 40, [20, 10, 10, 10, 10], "ok"), (0, [], [20, 10, 5, 2, 1], "degraded")],
)
def test_a_slow_model_is_given_less_at_a_time(
    ask, endpoint, cli, monkeypatch, most, verdicts, batches, status
):
    monkeypatch.setattr("hotspider.llm.asking._REQUEST_SECONDS", 1.5)
    usual = endpoint.reply

    def slow(body, answers):
        time.sleep(2 * (len(answers) > most))
        return usual(body, answers)

    endpoint.reply = slow
    assert (ask(40), list(map(len, endpoint.batches))) == (verdicts, batches)
    assert health(cli)["status"] == status


def test_a_service_that_takes_no_schema_is_asked_without(ask, endpoint):
    usual, refused = endpoint.reply, refusal(400, "This response_format type is unavailable now")
    endpoint.reply = lambda body, answers: refused if "response_format" in body else usual(body, answers)
    assert (ask(21), len(endpoint.bodies)) == (["same"] * 21, 3)


@pytest.mark.parametrize(
    "nonsense",
    [
        None,
        "I cannot help.",
        '{"1": {"verdict": "maybe"}}',
        '{"1": {"verdict": "same"}, "7": {"verdict": "same"}}',
    ],
)
def test_nonsense_and_ids_that_were_not_given_are_not_taken_or_asked_again(ask, endpoint, nonsense, cli):
    endpoint.reply = lambda body, answers: completion(nonsense)
    assert (ask(1), ask(1), len(endpoint.bodies)) == ([None], [None], 1)
    assert health(cli)["status"] == "degraded"


def test_a_429_is_left_alone_for_as_long_as_it_asks(ask, endpoint, project, cli):
    usual = endpoint.reply
    endpoint.reply = lambda *_: refusal(429, f"Rate limit reached for {KEY}.", **{"Retry-After": "3000"})
    assert (ask(), ask(), len(endpoint.bodies)) == ([], [], 1)
    state = project.db.llm.find_one({"trouble": {"$exists": True}})
    assert state["rests_until"] > utc_now() + timedelta(seconds=2000)
    assert "HTTP 429" in state["trouble"] and KEY not in state["trouble"]

    endpoint.reply = usual
    project.db.llm.update_one(state, {"$set": {"rests_until": utc_now()}})
    assert (ask(), health(cli)["status"]) == (["same"] * 4, "ok")


def test_a_wrong_key_is_named_by_status_and_doctor_and_a_new_one_is_tried_at_once(ask, project, request):
    project.env["HOTSPIDER_LLM_KEY"] = "sk-wrong-0123456789"
    assert ask() == []
    cli = request.getfixturevalue("cli")
    [finding] = [one for one in cli("doctor", "--json", status=1) if one["part"] == "model"]
    for said in (finding["message"], health(cli)["warnings"][0]["message"]):
        assert said == "It refused HOTSPIDER_LLM_KEY (HTTP 401)."
    project.env["HOTSPIDER_LLM_KEY"] = KEY
    assert ask() == ["same"] * 4
