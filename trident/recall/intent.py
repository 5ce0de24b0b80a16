"""Reads a query: its words, and the speaker, dates and kind of answer that it asks for."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from trident.dates import DateSpan, find_dates
from trident.index.terms import terms_of, words_of
from trident.recall.corpus import Statistics

Period = tuple[datetime, datetime]

WHOLE_UP_TO_CHARS = 700
EDGE_CHARS = 300
MAX_PERIODS = 4
LAST_LATIN_LETTER = "\u024f"

_SENTENCE = re.compile(r".+?(?:[.!?]+(?=\s|$)|[。！？\n]|$)", re.DOTALL)
# The trait that an answer has, by the wording of its question.
_WANTS = {
    "tells_time": r"^\W*when\b|\bwhen (?:did|do|does|is|was|were|will)\b|\bhow long\b"
    r"|\b(?:what|which) (?:year|month|day|date)|什么时候|哪天|いつ",
    "names": r"\b(?:where|which|who|names?|called|cit(?:y|ies)|countr(?:y|ies)|places?)\b",
    "numbers": r"\bhow (?:many|much|old|often)\b",
}
_WANTS_LIST = re.compile(
    r"\b(?:what|which) (?:\w+ ){0,3}\w+[^s]s (?:has|have|does|do|did|are)\b"
    r"|\b(?:how many|both|some|all|list|what are|what has|where has|kinds? of)\b|哪些",
    re.IGNORECASE,
)
_ROLES = {
    "user": r"\b(?:i|my|me)\b|[我私]",
    "assistant": r"\b(?:did|have|had|were|are) you\b|\byou (?:\w+ed|said|told|wrote|gave)\b|\byours?\b",
}
_PERSONAL = re.compile(r"\b(?:i|my|mine|we|our|ours|(?-i:us))\b", re.IGNORECASE)  # not "tell me a joke"


class Word(NamedTuple):
    start: int
    end: int
    terms: tuple[str, ...]
    literal: bool  # an identifier, a number, or a script that the local model does not know
    is_name: bool


@dataclass(frozen=True)
class Intent:
    prompt: str
    text: str  # what is embedded
    words: list[Word]
    keywords: list[str]
    speakers: list[str]  # in the order in which they are named
    role: str  # whose words it asks for, by "I" or "you"
    is_personal: bool  # about the asker's own affairs
    periods: list[Period]
    wants: list[str]  # traits
    wants_list: bool


def focus(prompt: str) -> str:
    """Around pasted material, the request stands at the start or the end."""
    prompt = prompt.strip()
    if len(prompt) > WHOLE_UP_TO_CHARS:
        opening = _SENTENCE.findall(prompt[:EDGE_CHARS])[:2]
        closing = _SENTENCE.findall(prompt[-EDGE_CHARS:])[-2:]
        prompt = " ".join(_questions(closing) or _questions(opening) or opening + closing)
    return unicodedata.normalize("NFKC", prompt.encode(errors="replace").decode())


def _questions(sentences: list[str]) -> list[str]:
    return [sentence.strip() for sentence in sentences if sentence.endswith(("?", "？"))]


def read_intent(prompt: str, statistics: Statistics, now: datetime, zone: tzinfo) -> Intent:
    keywords = list(dict.fromkeys(terms_of(prompt)))
    named: list[tuple[int, str]] = []
    for speaker in statistics.regular_speakers:
        if match := _name_pattern(speaker).search(prompt):
            named.append((match.start(), speaker))
    text = _without_names(prompt, [speaker for _, speaker in named])
    spans = find_dates(text, now, zone)
    words = [
        _word(text, start, end, () if any(span.start <= start < span.end for span in spans) else terms)
        for start, end, terms in words_of(text)
    ]
    roles = [] if named else [role for role, pattern in _ROLES.items() if re.search(pattern, text, re.IGNORECASE)]
    return Intent(
        prompt=prompt,
        text=text,
        words=words,
        keywords=keywords,
        speakers=[speaker for _, speaker in sorted(named)],
        role=roles[0] if len(roles) == 1 else "",
        is_personal=bool(_PERSONAL.search(text)),
        periods=_periods(text, spans[:MAX_PERIODS], statistics.newest, zone),
        wants_list=bool(_WANTS_LIST.search(text)),
        wants=[trait for trait, pattern in _WANTS.items() if re.search(pattern, text, re.IGNORECASE)],
    )


def _word(text: str, start: int, end: int, terms: tuple[str, ...]) -> Word:
    word = re.sub(r"['’]\w+$", "", text[start:end])
    capitalised = word[0].isupper() and text[:start].rstrip()[-1:] not in ("", *".!?")
    identifier = len(word) > 3 and not word.replace("-", "").isalpha()
    literal = identifier or word.isdigit() or word[0] > LAST_LATIN_LETTER
    return Word(start, end, terms, literal, capitalised or identifier)


def _name_pattern(speaker: str) -> re.Pattern[str]:
    first_name = (speaker.split() or [speaker])[0]
    return re.compile(rf"(?<!\w)(?:{re.escape(speaker)}|{re.escape(first_name)})(['’]s)?(?!\w)", re.IGNORECASE)


def _without_names(text: str, speakers: Sequence[str]) -> str:
    """People do not say their own name. The question embeds closer to its answer as it would be put to them."""
    for speaker in speakers:
        text = _name_pattern(speaker).sub(lambda match: "your" if match[1] else "you", text)
    return text


def _periods(text: str, spans: Sequence[DateSpan], newest: datetime | None, zone: tzinfo) -> list[Period]:
    """In "the weekend before 10 April 2023", the date that has a year is the one to go by."""
    with_year = [span for span in spans if re.search(r"\d{4}", text[span.start : span.end])]
    latest = period_of(with_year[-1], zone)[1] if with_year else newest
    periods = []
    for span in spans:
        start, end = period_of(span, zone)
        if span.year_guessed and latest and start > latest:  # "in June" is the last June of the history
            years = relativedelta(years=relativedelta(start, latest).years + 1)
            periods.append((start - years, end - years))
        elif span.year_guessed or span in with_year or not with_year:
            periods.append((start, end))
    if len(periods) == 2 and re.search(r"\b(?:between|from)\b", text[: spans[0].start], re.IGNORECASE):
        return [(min(start for start, _ in periods), max(end for _, end in periods))]
    return periods


def period_of(span: DateSpan, zone: tzinfo) -> Period:
    return datetime.combine(span.first_day, time(), zone), datetime.combine(span.last_day + timedelta(1), time(), zone)
