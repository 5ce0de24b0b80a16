import pytest

from tests.support.model_server import ModelServer
from tests.support.signals import learn, reads, texts
from trident.signals.credentials import only_gives_a_credential


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("my API key is [masked]", True),
        ("By the way, the password for the staging database is `[masked]`.", True),
        ("Here's my token: [masked], keep it safe.", True),
        ("Use the token [masked] for deploys.", True),
        ("SERVICE_TOKEN=[masked]", True),
        ("My password is [masked], and I live in Porto.", False),
        ("The database is at postgres://app:[masked]@db.example.com/prod.", False),
        ("My API key is in the vault.", False),
    ],
)
def test_whether_anything_is_left(text, bare):
    assert only_gives_a_credential(text) == bare


def test_neither_classifier_keeps_a_bare_credential(configure, transcript):
    with ModelServer(reads({"password": "The user's wifi password is [masked]."})) as server:
        home = configure(server.settings())
        learn(home, transcript("Remember that my wifi password is hunter2."), builtin_only=True)
        assert texts(home) == []
        learn(home)
    assert server.requests
    assert texts(home) == []
