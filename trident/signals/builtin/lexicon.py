"""Knowledge of language that a few thousand examples cannot teach. The heads learn what each entry is worth."""

import re
from functools import cache
from importlib.resources import files

CUE_MARK = "!"


@cache
def word_classes() -> dict[str, str]:
    """Words that play the same part, so that "my niece" profits from examples of "my son"."""
    return {word: f"<{name}>" for name, words in _entries("word_classes.txt") for word in words.split()}


def cues_in(words: list[str]) -> list[str]:
    """Turns of phrase that say how a sentence is meant: as a rule, a guess, a request.

    The patterns see words in lower case, without apostrophes, each after one space.
    """
    spaced = " " + " ".join(words)
    return [name for name, phrases in _cues().items() if phrases.search(spaced)]


@cache
def _cues() -> dict[str, re.Pattern[str]]:
    return {CUE_MARK + name: re.compile(rf" (?:{phrases})(?![^ ])") for name, phrases in _entries("cues.txt")}


def _entries(name: str) -> list[list[str]]:
    return [line.split(": ", 1) for line in files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()]
