import json

import pytest

from tests.support.model_server import ModelServer
from tests.support.signals import learn, query, texts
from trident.errors import TridentError
from trident.signals.classify import classify
from trident.signals.prompt import approve, prompt_path, verify


def test_an_edited_prompt_halts_the_model_until_it_is_approved(configure, transcript, cli):
    with ModelServer() as server:
        home = configure(server.settings())
        classify(home)
        path = prompt_path(home)
        path.write_text(path.read_text() + "\nKeep every recipe.")
        for _ in range(2):
            assert "trident prompt approve" in learn(home, transcript("I am allergic to peanuts.")).problems[0]
        assert (server.requests, texts(home)) == ([], ["I am allergic to peanuts."])
        assert not json.loads(cli("prompt", "verify", "--json", status=1).stdout)["ok"]
        cli("prompt", "approve")
        assert classify(home).problems == []
    assert "Keep every recipe." in server.requests[0].text
    events = query(home, "SELECT event FROM audit WHERE event LIKE 'prompt%' ORDER BY rowid")
    assert events == ["prompt approved", "prompt mismatch", "prompt approved"]


def test_an_editors_line_endings_are_no_change(home):
    path = approve(home).path
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n") + b"\r\n")
    assert verify(home).ok


def test_deleting_an_approved_edit_is_a_change(home):
    path = approve(home).path
    path.write_text("Keep recipes.")
    approve(home)
    path.unlink()
    assert not verify(home).ok


@pytest.mark.parametrize("content", [b" \n", b"x" * 100_000, "Keep".encode("utf-16")], ids=["empty", "huge", "utf-16"])
def test_an_unusable_prompt_cannot_be_approved(home, content):
    approve(home).path.write_bytes(content)
    with pytest.raises(TridentError, match=r"delete it to get the default back|Save it as UTF-8"):
        approve(home)


def test_a_prompt_that_cannot_be_read_does_not_stop_the_built_in_classifier(home, transcript):
    prompt_path(home).mkdir(parents=True)
    learn(home, transcript("I am allergic to peanuts."))
    assert texts(home) == ["I am allergic to peanuts."]
