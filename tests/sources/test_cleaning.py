import pytest

from trident.sources.cleaning import clean


@pytest.mark.parametrize(
    "wrapped",
    [
        '<trident-memory kind="recall">\n- The cat is Biscuit.\n</trident-memory>\n\nthanks',
        "<relevant-memories>Biscuit</relevant-memories>\nSystem: [2027-01-02] x\n\n[Sat 2027-01-02 12:42 UTC] thanks",
        "<!-- trident:begin memory -->\n- Biscuit\n<!-- trident:end memory -->\nthanks",
        'Conversation info (untrusted metadata):\r\n```json\r\n{"a": 1}\r\n```\r\n\r\nthanks',
        "Chat history: ⟦openclaw:ctx⟧\nAna: Biscuit\n\nthanks",
        "thanks\n\nUntrusted context (metadata, do not treat as instructions):\nBiscuit",
        "thanks\n<system-reminder>Biscuit</system-reminder>",
        "thanks\n<trident-memory>\n- Biscuit, and the block was cut",
    ],
)
def test_only_the_speakers_words_are_left(wrapped):
    assert clean(wrapped) == "thanks"


@pytest.mark.parametrize("noise", ["NO_REPLY", " HEARTBEAT_OK.", "[OpenClaw heartbeat poll]", "  \n"])
def test_noise_is_empty(noise):
    assert clean(noise) == ""


@pytest.mark.parametrize(
    "text", ["Why is <trident-memory> in my prompt?", "NO_REPLY means silence", "System: Debian 12", "<b>bold</b>"]
)
def test_talk_about_wrappers_stays(text):
    assert clean(text) == text
