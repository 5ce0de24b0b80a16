import json

import pytest

from trident.sources.masking import mask

RANDOM = "q7Zp3Lw9Xc2Vb8Nm4Kd6Hs1Tf5Gj0RyAe7Ui"  # made up, and joined to its prefixes only here
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{RANDOM}\n{RANDOM}\nAb==\n-----END OPENSSH PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *((f"use\n{prefix}{{}} here", RANDOM) for prefix in ("sk-", "sk-ant-api03-", "ghp_", "xoxb-", "AIza", "hf_")),
        ("id AKIA{} ok", "ABCDEFGH12345678"),
        ("eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.{}", RANDOM),
        ("https://api.example/bot123456789:AA{}/send", RANDOM),
        ("export SERVICE_TOKEN={}", "plainletters"),
        ("export SERVICE_TOKEN={}", "9f2c41d7ab03e6c85d1147f0b2a9e3d6c7718a40"),
        ('DB_PASSWORD="{}" ./run', "two words"),
        ("DB_PASSWORD={}", "(x9!kkq"),
        ("AWS_SECRET_ACCESS_KEY = {}", RANDOM),
        ('{{"apiKey": "{}", "port": 1}}', RANDOM),
        ("password: {}", "swordfish"),
        ("**Password:** {}", "swordfish"),
        ("/list?sort_key=a&token={}", "abc123"),
        ("postgres://app:{}@db.example/main", "p@ss:w0rd"),
        ("redis://:{}@cache", "hunter2"),
        ("curl -H 'Authorization: Bearer {}' x", "abcdefghij"),
        ("curl -u ana:{} x", "hunter2"),
        ("login --password {}", "hunter2024"),
        ("my password is {}", "butterfly"),
        ("My password is {}.", "Tr0ub4dor&3"),
        ("the wifi password's {}, ok?", "sunflower"),
        ("The password for the NAS is '{}'", "open sesame"),
        ("my password is {}.", "correct horse battery staple"),
        ("I changed my password to {} today", "hunter2"),
        ("my API key is {}", RANDOM),
        ("my PIN is {}", "4821"),
        ("我的密码是{}，别忘了", "hunter2"),
        (KEY.replace(RANDOM, "{0}"), RANDOM),
        (KEY.replace(RANDOM, "     2→{0}"), RANDOM),
        (KEY.partition("Ab==")[0].replace(RANDOM, "{0}"), RANDOM),
    ],
)
def test_a_credential_is_masked_as_written_and_inside_json(template, secret):
    text = template.format(secret)
    for written in (text, json.dumps({"text": text}, ensure_ascii=False)):
        masked = mask(written)
        assert not any(word in masked for word in secret.split())
        assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "commit 9f2c41d7ab03e6c85d1147f0b2a9e3d6c7718a40 and job 06b84e98-c421-43d6-a276-2a05b037808b",
        "My password manager is Bitwarden, and the password is stored in it.",
        "The password is wrong. Use the password to unlock it.",
        "max_tokens=4096, sort_key=created_at, token = next(tokens)",
        "export TOKEN=$GITHUB_TOKEN; password: ${DB_PASSWORD}; api_key=os.environ['KEY']",
        "def login(password: str): ...",
        "https://example.org:8443/a@b and git@example.org:team/repo.git",
        "The secret is patience. The key is under the mat. Use sk-learn for the task-scheduler-with-a-long-name.",
    ],
)
def test_other_text_stays(text):
    assert mask(text) == text


def test_the_words_around_a_credential_stay():
    assert mask("My password is hunter2, and I live in Porto.") == "My password is [masked], and I live in Porto."
    assert mask(f"before\n{KEY}\nafter") == "before\n[masked]\nafter"
