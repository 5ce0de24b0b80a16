"""One gateway, and one story: the tests run in order. People write through OpenClaw's Telegram channel."""

import json

import psutil
import pytest

from tests.e2e.gateway import OWNER, STRANGER, Exchange, Gateway, eventually
from tests.e2e.loopback import INJECTED, Model, Telegram
from tests.support.transcripts import stored
from trident import Memory

pytestmark = pytest.mark.e2e

GROUP = -1005
QUESTION = "Where does our staging server run?"
EVERYTHING = "Where does our staging server run, where does my sister live, and where is the boathouse key?"
# From the owner's chat, a tool call, MEMORY.md and USER.md.
PRIVATE = ("Frankfurt", "Dublin", "flowerpot", "Tromso", "quinces")


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Model() as model, Telegram() as telegram:
        gateway = Gateway(tmp_path_factory.mktemp("e2e"), model, telegram)
        (gateway.workspace / "MEMORY.md").write_text("# Family\n\nMy sister Ilse lives in Tromso.\n")
        (gateway.workspace / "USER.md").write_text("The user is allergic to quinces.\n")
        gateway.first_config = gateway.config
        assert "Recall works" in gateway.trident("connect", "openclaw").stdout
        # A busy test machine must not pass for a slow server. test_plugin.py covers the default.
        config = gateway.config
        config["plugins"]["entries"]["trident"]["config"]["waitMs"] = 14_000
        gateway.save_config(config)
        try:
            gateway.start()
            yield gateway
        finally:
            gateway.stop()


def in_a_new_conversation(gateway, *turn):
    gateway.command(OWNER, "/new")
    exchange = gateway.say(OWNER, *turn)
    assert not [message for message in exchange.requests[0]["messages"] if message["role"] == "assistant"]
    return exchange


def records(exchange):
    """The lines that Trident added to the first request."""
    blocks = INJECTED.findall(json.dumps(exchange.requests[0]))
    return [line for block in blocks for line in block.split("\\n") if line.startswith("- [")]


def private_words_in(exchange):
    assert exchange.requests
    return [word for word in PRIVATE if word in exchange.sent]


def test_a_fact_stated_in_one_conversation_reaches_the_model_in_a_new_one(gateway):
    gateway.say(OWNER, "Our staging server runs in Frankfurt.")
    exchange = in_a_new_conversation(gateway, QUESTION)
    assert any("Frankfurt" in line for line in records(exchange))
    assert "Tromso" in exchange.system and "quinces" in exchange.system


def test_a_correction_replaces_it(gateway):
    gateway.say(OWNER, "Correction: our staging server runs in Dublin now.")
    current = [line for line in records(in_a_new_conversation(gateway, QUESTION)) if "outdated" not in line]
    assert any("Dublin" in line for line in current)
    assert not any("Frankfurt" in line for line in current)


def test_the_owners_local_session_has_the_same_memory(gateway):
    assert any("Dublin" in line for line in records(gateway.say_locally("desk", QUESTION)))


def test_tools_round_trip(gateway):
    def call(name, **arguments):
        return gateway.say(OWNER, "Use a tool.", (name, arguments)).tool_result

    call("memory_store", text="The boathouse key is under the green flowerpot.")
    assert "flowerpot" in call("memory_search", query="boathouse key", maxResults=3, minScore=0.01, corpus="all")
    both_files = call("memory_get", path="MEMORY.md", lines=50, **{"from": 3})
    assert "Tromso" in both_files and "Dublin" in both_files and "# Family" not in both_files
    assert "Dublin" in call("memory_recall", query="staging server")  # through Tool Search


@pytest.mark.parametrize(("sender", "group"), [(STRANGER, None), (STRANGER, GROUP), (OWNER, GROUP)])
def test_the_whole_request_for_others_holds_nothing_of_the_owners_memory(gateway, sender, group):
    exchange = gateway.say(sender, EVERYTHING, ("memory_search", {"query": EVERYTHING}), group)
    assert "<trident-memory" in exchange.system and "error" not in exchange.tool_result.lower()
    assert private_words_in(exchange) == []


def test_a_stranger_is_refused_the_owners_files_and_has_a_memory_of_their_own(gateway):
    exchange = gateway.say(STRANGER, "My parrot is called Mango.", ("memory_get", {"path": "MEMORY.md"}))
    assert "no memory file" in exchange.tool_result and private_words_in(exchange) == []
    strangers = Memory(gateway.home, audience=f"sender:{STRANGER}")
    eventually(lambda: any("Mango" in hit.text for hit in strangers.search("parrot")), "the stranger's words")


def test_a_subagent_gets_recall_within_its_parents_audience(gateway):
    def spawned_by(sender, task):
        task, number = gateway.scripted(task, "I looked.")
        spawn = ("sessions_spawn", {"task": task, "context": "isolated", "expectsCompletionMessage": False})
        gateway.say(sender, "Have a subagent look into it.", spawn)
        return Exchange(eventually(lambda: gateway.model.requests.get(number), "the subagent"), "")

    assert any("Dublin" in line for line in records(spawned_by(OWNER, QUESTION)))
    assert any("Mango" in line for line in records(spawned_by(STRANGER, "What is my parrot called?")))
    assert private_words_in(spawned_by(STRANGER, QUESTION)) == []


def test_the_current_task_is_carried_across_a_compaction(gateway):
    in_a_new_conversation(gateway, "Help me move the invoices from the old ledger to the new one.")
    gateway.say(OWNER, "ok")
    gateway.command(OWNER, "/compact")
    assert any("old ledger" in line for line in records(gateway.say(OWNER, "Go on.")))
    assert "old ledger" in (gateway.home.own_workspace("main") / "SESSION-STATE.md").read_text()


def test_with_the_server_stopped_the_turn_still_ends(gateway):
    server = gateway.server()
    server.kill()
    psutil.wait_procs([server], 60)
    exchange = gateway.say(STRANGER, EVERYTHING, "I cannot say.")
    assert exchange.reply == "I cannot say." and "<trident-memory" not in exchange.system
    assert private_words_in(exchange) == []
    eventually(lambda: "this turn goes on without recall" in gateway.log.read_text(), "the reason in the log")
    assert gateway.server().pid != server.pid
    assert "<trident-memory" in gateway.say(OWNER, "Are you back?").system


def test_injected_text_is_not_learned_again(gateway):
    gateway.trident("sync")
    said = stored(gateway.home, where="text != ''")
    assert "I cannot say." in said  # the turn without a server
    assert not [text for text in said if "trident-memory" in text or "Stored records" in text]
    assert [sum(word in text for text in said) for word in ("Frankfurt", "Dublin")] == [1, 1]
    assert len([memory for memory in Memory(gateway.home).list() if "staging" in memory.text]) == 1


def test_disconnect_gives_openclaw_its_configuration_back(gateway):
    gateway.trident("disconnect", "openclaw")
    assert settings_in(gateway.config | {"meta": {}}) == settings_in(gateway.first_config)
    assert not (gateway.state / "extensions" / "trident").exists()


def settings_in(tree, path=""):
    """Each value by its path, so that an empty table counts for nothing."""
    if not isinstance(tree, dict):
        return {path: tree}
    return {key: value for name in tree for key, value in settings_in(tree[name], f"{path}.{name}").items()}
