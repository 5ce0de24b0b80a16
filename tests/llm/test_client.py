import time

import pytest
from pydantic import BaseModel

from tests.support.model_server import ModelServer, Raw
from trident.errors import TridentError
from trident.llm.budget import spend
from trident.llm.client import BudgetSpentError, ModelError, ask
from trident.llm.endpoint import endpoint_of
from trident.settings.llm import Llm
from trident.store.database import reading


class Word(BaseModel):
    word: str


@pytest.fixture
def server():
    with ModelServer(lambda request: {"word": "fig"}) as server:
        yield server


def ask_word(home):
    return ask(home, "Name a fruit.", "a private matter", Word, purpose="test").word


def in_turn(*replies):
    left = list(replies)
    return lambda request: left.pop(0)


def test_an_answer_is_checked_and_its_cost_recorded(server, configure):
    home = configure(server.settings(input_usd_per_million=1000, output_usd_per_million=10))
    assert ask_word(home) == "fig"
    assert server.requests[0].body["response_format"]["json_schema"]["strict"]
    with reading(home) as db:
        [day] = spend(db)
    assert (day.calls, day.tokens, day.cost_usd) == (1, 7 + 3, pytest.approx(0.00703))


@pytest.mark.parametrize("provider", ["openai", "ollama_chat", "hosted_vllm"])
def test_no_key_from_the_environment_goes_to_a_configured_address(server, configure, monkeypatch, provider):
    for name in ("OPENAI_API_KEY", "OLLAMA_API_KEY", "HOSTED_VLLM_API_KEY"):
        monkeypatch.setenv(name, "made-up-value")
    ask_word(configure(server.settings(model=f"{provider}/scripted", api_base=server.address)))
    assert "made-up-value" not in str(server.requests)


def test_the_configured_key_is_sent(server, configure):
    ask_word(configure(server.settings(api_key="made-up-value")))
    assert server.requests[0].headers["authorization"] == "Bearer made-up-value"


def test_a_key_in_the_environment_selects_no_model(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-value")
    with pytest.raises(TridentError, match=r"Set llm\.model"):
        ask_word(home)


def test_ollama_gets_one_request_and_may_not_truncate(server, configure, monkeypatch):
    with ModelServer() as default_address:
        monkeypatch.setenv("OLLAMA_API_BASE", default_address.address)
        assert ask_word(configure(server.settings(model="ollama/unlisted", api_base=server.address))) == "fig"
    [request] = server.requests
    assert default_address.requests == []
    assert (request.path, request.body["truncate"], request.body["options"]["num_ctx"]) == ("/api/chat", False, 16384)
    assert request.body["format"]["required"] == ["word"]


def test_a_rate_limit_is_waited_out(server, configure, monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": waits.append}))
    server.script = in_turn(Raw(status=429, headers={"Retry-After": 7}), {"word": "fig"})
    assert ask_word(configure(server.settings())) == "fig"
    assert waits == [7]


@pytest.mark.parametrize(
    ("reply", "requests", "reason"),
    [
        (Raw("a private matter", status=500), 2, "status 500"),
        (Raw(status=429, headers={"Retry-After": 3600}), 1, "rate limit"),
        (Raw(status=401), 1, "API key"),
        (Raw(status=404), 1, "does not know it"),
        (Raw("maximum context length exceeded", status=400), 1, "did not fit"),
        (Raw('{"word": "f', finish_reason="length"), 1, "cut off"),
        ("a private matter", 1, "not the JSON"),
        ("", 1, "not the JSON"),
        ({"fruit": "fig"}, 1, "not the JSON"),
    ],
)
def test_a_fault_is_named_without_quoting_the_request(server, configure, capsys, reply, requests, reason):
    server.script = lambda request: reply
    with pytest.raises(ModelError, match=reason) as failure:
        ask_word(configure(server.settings(retries=1)))
    assert len(server.requests) == requests
    assert "private" not in str(failure.value)
    assert capsys.readouterr().out == ""


def test_a_slow_model_times_out(server, configure):
    server.script = lambda request: time.sleep(1) or {"word": "fig"}
    with pytest.raises(ModelError, match="did not answer"):
        ask_word(configure(server.settings(timeout_seconds=0.1, retries=0)))


def test_an_answer_may_follow_thoughts_and_sit_in_a_fence(server, configure):
    server.script = lambda request: '<think>{hm}</think>\n```json\n{"word": "fig"}\n```'
    assert ask_word(configure(server.settings())) == "fig"


def test_the_budget_holds_until_the_next_day(server, configure, clock):
    home = configure(server.settings(input_usd_per_million=1000, daily_budget_usd=0.015))
    ask_word(home)
    with pytest.raises(BudgetSpentError, match="daily_budget_usd"):
        ask_word(home)
    clock.advance(days=1)
    ask_word(home)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("settings", "prices"),
    [
        ({"model": "ollama_chat/any"}, (0, 0)),
        ({"model": "ollama_chat/any:120b-cloud"}, None),
        ({"model": "any", "api_base": "http://192.168.1.4:8000/v1"}, (0, 0)),
        ({"model": "any", "api_base": "https://models.example.com/v1"}, None),
    ],
)
def test_only_a_nearby_model_is_taken_to_be_free(settings, prices):
    assert endpoint_of(Llm(**settings)).prices == prices


def test_a_listed_model_has_its_price():
    assert all(endpoint_of(Llm(model="gpt-4o-mini")).prices)


def test_a_name_without_a_provider_is_explained():
    with pytest.raises(TridentError, match="ollama_chat/NAME"):
        endpoint_of(Llm(model="my-model"))
