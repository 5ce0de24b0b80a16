import pytest
from hypothesis import given
from hypothesis import strategies as st

from trident.signals.builtin.sentences import MAX_SENTENCES, sentence_spans


def sentences(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi! I moved. Did you know?", ["Hi!", "I moved.", "Did you know?"]),
        ("Dr. Osei uses 1.0.21, e.g. in app.config.ts.", ["Dr. Osei uses 1.0.21, e.g. in app.config.ts."]),
        ("我住在杭州。你呢？", ["我住在杭州。", "你呢？"]),
        ("\ufeffOne thing\r\n- another\r\n\r\n2. a third ", ["One thing", "another", "a third"]),
        ("I'm coeliac, can you find a bakery?", ["I'm coeliac", "can you find a bakery?"]),
        ("Before\n```\nI live in Oslo.\n```\nAfter", ["Before", "After"]),
        ("$ make test\n$NVDA is sold\n@claw I moved", ["$NVDA is sold", "@claw I moved"]),
        ("```one line```\nAfter", ["After"]),
        ("Proofread this:\nI live in Oslo.", ["Proofread this:"]),
        ("Translate into Thai: I am allergic to nuts.", ["Translate into Thai:"]),
    ],
)
def test_splits_prose(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "## Decision",
        "> I always take the train.",
        "| owner | Priya |",
        "2026-01-04 10:22:01 the lease expires on Friday",
        "ValueError: the deadline is in the past",
        "if (a[i] == b[j]) { return; }",
        "word " * 200,
    ],
)
def test_skips_what_is_not_the_speakers_prose(text):
    assert sentences(text) == []


@given(st.text(alphabet="ab I.?!,。`-#\n\r\t\u3000我", max_size=80))
def test_spans_are_trimmed_ordered_and_disjoint(text):
    reached = 0
    for start, end in sentence_spans(text):
        assert reached <= start < end <= len(text)
        assert text[start:end] == text[start:end].strip()
        reached = end


def test_a_pasted_book_is_not_read_to_its_end():
    assert len(list(sentence_spans("It rained. " * 2 * MAX_SENTENCES))) == MAX_SENTENCES


TRACE = 'Traceback (most recent call last):\n  File "app.py", line 3\nRuntimeError: boom\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"here's the error:\n{TRACE}Warning: Never use this in production.", ["here's the error:"]),
        (f"{TRACE}\nWarning: Never use this in production.\nAlways use pnpm.", ["Always use pnpm."]),
        ("I got this output:\n\nNever run as root.\n\nAlways use pnpm.", ["I got this output:", "Always use pnpm."]),
        (f"Error:\n{TRACE}I never use npm.", ["I never use npm."]),
        ("Warning: I'm allergic to nuts.", ["Warning: I'm allergic to nuts."]),
        ("Rules for logs:\n- Never log names.", ["Rules for logs:", "Never log names."]),
    ],
)
def test_pasted_output_is_told_from_the_words_around_it(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize(
    ("text", "is_own"),
    [
        ("Can you draft an email to my landlord? Say: I am moving out in March and I hate the parking.", False),
        ("Write a short note to Ana saying I hate the parking.", False),
        ("Text my sister that I hate the parking.", False),
        ("Please send Tom a message. Tell him I hate the parking.", False),
        ("Email the council: I hate the parking.", False),
        ("I hate the parking. Draft a letter saying so.", True),
        ("Draft an email to Ana. By the way, I hate the parking.", True),
        ("Whenever you write an email saying no, be brief. I hate the parking.", True),
    ],
)
def test_dictated_words_are_not_the_speakers_own(text, is_own):
    assert any("parking" in sentence for sentence in sentences(text)) == is_own
