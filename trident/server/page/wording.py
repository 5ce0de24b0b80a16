"""How the templates word dates, counts, differences and a hit's ranking."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from difflib import SequenceMatcher
from typing import NamedTuple

from trident.audience import NOBODY, OWNER
from trident.home import Home
from trident.index.terms import terms_of, words_of
from trident.operations.results import Entry

SMALLEST_SHARE = 0.005
MAX_COMPARED_WORDS = 400  # comparing takes quadratic time
HUES = 12

_FEATURES = {
    "keywords": "Rare words match",
    "words": "Covers your words",
    "meaning": "Close in meaning",
    "run_up": "The turns before it match",
    "surroundings": "The talk around it matches",
    "answers": "Answers a matching question",
    "speaker": "Said by the person you name",
    "role": "Said by the side you ask about",
    "date": "From the date you name",
    "date_told": "Tells of the date you name",
    "tool_output": "Is a tool's output",
    "answer_type": "Holds the kind of answer asked for",
    "asks": "Is itself a question",
    "opening": "Opens its conversation",
    "news": "Says something new",
    "outdated": "Was replaced since",
    "kept": "Was kept as a memory or note",
    "summary": "Is a summary",
    "context": "Fits the work in hand",
    "recency": "Is recent",
    "frequency": "Is often used",
}


class Part(NamedTuple):
    text: str
    mark: str = ""  # "match", "added" or "removed"


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def moment(home: Home, time: datetime) -> str:
    return f"{day(home.day_of(time))}, {time.astimezone(home.zone):%H:%M}"


def ago(home: Home, time: datetime) -> str:
    seconds = (home.now() - time).total_seconds()
    units = (("day", 86_400), ("hour", 3_600), ("minute", 60))
    return next((f"{count(int(seconds // size), unit)} ago" for unit, size in units if seconds >= size), "just now")


def count(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if re.search("[^aeiou]y$", noun) else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def dollars(amount: float) -> str:
    return "under $0.01" if 0 < amount < 0.01 else f"${amount:,.2f}"


def audience(name: str) -> str:
    return {OWNER: "You, the owner", NOBODY: "An unknown sender"}.get(name, name)


def speaker(entry: Entry) -> str:
    if entry.kind == "user":
        return entry.speaker or ("You" if entry.trusted else "Someone else")
    return entry.speaker or entry.kind.capitalize()


def kind_style(home: Home, kind: str) -> str:
    """A class that gives a kind its colour. A kind that the settings no longer name is grey."""
    kinds = list(home.settings.kinds)
    return f"hue-{kinds.index(kind) % HUES}" if kind in kinds else "hue-none"


def reasons(shares: Mapping[str, float]) -> list[tuple[str, float]]:
    """The features that moved a hit's score, most helpful first."""
    ordered = sorted(shares.items(), key=lambda share: -share[1])
    return [(_FEATURES.get(name, name), share) for name, share in ordered if abs(share) >= SMALLEST_SHARE]


def clipped(text: str, most_chars: int) -> str:
    """At a word's end, where one is near."""
    if len(text) <= most_chars:
        return text
    space = text.rfind(" ", most_chars * 4 // 5, most_chars + 1)
    return f"{text[: space if space > 0 else most_chars].rstrip()}…"


def matches(text: str, query: str) -> list[Part]:
    """The text, with the words that share a stem with the query marked."""
    wanted = set(terms_of(query))
    parts, cursor = [], 0
    for start, end, terms in words_of(text) if wanted else ():
        if start >= cursor and wanted.intersection(terms):
            parts += [Part(text[cursor:start]), Part(text[start:end], "match")]
            cursor = end
    return [*parts, Part(text[cursor:])]


def quoted_in(text: str, statement: str) -> list[Part]:
    """The text, with the statement marked if it stands there word for word."""
    before, found, after = text.partition(statement) if statement else (text, "", "")
    return [Part(before), Part(found, "match"), Part(after)]


def difference(old: str, new: str) -> list[Part]:
    """Word by word where the two are alike, and otherwise one after the other."""
    before, after = (re.findall(r"\S+\s*", f"{text} ") for text in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if max(len(before), len(after)) > MAX_COMPARED_WORDS or matcher.ratio() < 0.5:
        return [Part(old, "removed"), Part(" "), Part(new, "added")]
    parts = []
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            parts.append(Part("".join(before[start:end]), "removed"))
        parts.append(Part("".join(after[new_start:new_end]), "" if tag == "equal" else "added"))
    return parts
