import json

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trident.erasure.phrases import make_phrase, vocabulary, words_of
from trident.erasure.tombstones import Tombstone, Tombstones

KEY = "ab" * 16


def scrub(phrase, text):
    return Tombstones([Tombstone(KEY, phrases=[make_phrase(KEY, phrase)])]).scrub(text)


@pytest.mark.parametrize(
    ("phrase", "text", "left"),
    [
        ("my code is 4417", "Hi. MY  code, is **4417**. Bye", "Hi. **. Bye"),
        ("Zoë's café", "at zoe\u0308’s CAFÉ today", "at  today"),
        ("花生过敏", "我对花生过敏。", "我对。"),
        ("4417", "pin_4417x and 44170", "pin_x and 44170"),
        ("Ann", "Ann is planning", " is planning"),
    ],
)
def test_a_phrase_is_found_however_it_is_written(phrase, text, left):
    scrubbed = scrub(phrase, text)
    assert scrubbed.replace("█", "") == left
    assert len(scrubbed) == len(text)


def test_json_stays_valid_and_its_escapes_hide_nothing():
    scrubbed = scrub("café code 4417", json.dumps({"said": 'x\ncafé "code"\n4417', "kept": 1}))
    assert json.loads(scrubbed)["kept"] == 1
    assert vocabulary(json.loads(scrubbed)["said"].replace("█", "")) == ["x"]


@given(st.text('ab 1\\nu0é花█İ_"', max_size=30), st.text("ab 1.é", max_size=30))
def test_scrubbing_keeps_the_length_and_leaves_no_match(before, after):
    text = f"{before} secret word {after}"
    scrubbed = scrub("secret word", text)
    assert len(scrubbed) == len(text) and "secret" not in scrubbed
    assert scrub("secret word", scrubbed) == scrubbed
    assert [word.text for word in words_of(text)] == vocabulary(text)


def test_every_text_with_a_phrase_is_a_suspect_across_chunks():
    tombstones = Tombstones([Tombstone(KEY, phrases=[make_phrase(KEY, "Dr Zelnik")])])
    holders = ["DR\u00a0ZELNIK!", '{"a":"dr\\nZelni\\u006b"}', "见Dr Ｚelnik了", "x" * 99 + "/dr-zelnik"]
    texts = pa.chunked_array([["tea", None, holders[0]], [], ["", *holders[1:], "Dr Who"]], pa.string())
    assert all(map(tombstones.spans, holders))
    assert [texts[at].as_py() for at in tombstones.suspects(texts)] == holders
    assert tombstones.suspects(texts[3:]) == [1, 2, 3]
