import json

import pytest

from trident.erasure.erase import erase
from trident.erasure.plan import plan_erasure
from trident.sources import identity
from trident.sources.ingest import ingest
from trident.store.database import reading

SECRET = "Xk7pQ2vLm9Zr"
SAID = [
    "Good morning.",
    f"DB_PASSWORD_PROD={SECRET}",
    "DB_PASSWORD_PROD=Ab3dEf6hIj9L",
    f"Use API_KEY_PROD={SECRET} and GITHUB_TOKEN_2=Qw3rTy7uIo9P, please.",
    "Good night.",
]


def write(path, texts, fields):
    lines = [{"role": "user", "session": "s", "text": text} for text in texts]
    for n, line in enumerate(lines):
        known = {"id": f"m{n}", "time": f"2026-03-01T09:0{n}:00Z"}
        line.update({name: known[name] for name in fields})
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def stored(home):
    with reading(home) as db:
        return db.column("SELECT text FROM messages ORDER BY position")


@pytest.mark.parametrize("erased", [False, True], ids=["as stored", "after an erasure"])
@pytest.mark.parametrize("fields", [(), ("id",), ("time",), ("id", "time")], ids=str)
def test_a_message_that_was_stored_unmasked_is_not_stored_again(home, tmp_path, monkeypatch, fields, erased):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(identity, "mask", lambda text: text)
        ingest(home, [write(tmp_path / "chat.jsonl", SAID, fields)])
    if erased:
        erase(home, plan_erasure(home, matching=SECRET, agent="main"))
    before = stored(home)

    ingest(home, [write(tmp_path / "copy.jsonl", SAID, fields)])
    assert stored(home) == before

    ingest(home, [write(tmp_path / "longer.jsonl", [*SAID, "My password is in the drawer."], fields)])
    assert stored(home) == [*before, "My password is in the drawer."]


@pytest.mark.parametrize("fields", [(), ("id",), ("time",)], ids=str)
def test_new_words_in_the_place_of_a_mask_are_a_new_message(home, tmp_path, fields):
    later = "The wifi password is on the fridge, and I am allergic to nuts."
    for text in (f"The wifi password is {SECRET}", later):
        ingest(home, [write(tmp_path / "chat.jsonl", [text], fields)])
    assert stored(home) == ["The wifi password is [masked]", later]
