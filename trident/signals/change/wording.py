"""Reads a statement as what it asserts, what it rejects, and whether it speaks of a change."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from trident.index.terms import words_of
from trident.signals.change import lexicon
from trident.signals.change.claims import REASON, tidied
from trident.signals.change.spelling import Spelling, spelling_of

Shape = Literal["word", "name", "number", "version", "date", "time", "weekly", "link", "copula", "preposition", "self"]
VALUES = frozenset({"number", "version", "date", "time", "weekly"})
JOINERS = frozenset({"link", "copula", "preposition", "self"})


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = (
    "(?:jan|febr)(?:uary)?|feb|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|oct|nov|dec)(?:[eo]m?ber)?"
)
_NTH = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = (
    rf"(?:{_DAY},? )?(?:(?:the )?{_NTH} (?:of )?(?:{_MONTH})|(?:{_MONTH})\.? (?:the )?{_NTH}(?!:))(?:,? \d{{4}})?"
    rf"|(?:(?:next|this|last|coming) )?{_DAY}(?:,? the {_NTH})?|(?:next|this|last) (?:week|month|year|weekend)"
    rf"|(?:the )?end of (?:the )?\w+|(?:the )?day (?:after tomorrow|before yesterday)|today|tonight|tomorrow|yesterday"
    rf"|in \w+ (?:day|week|month)s?|\w+ (?:day|week|month)s? ago|the \d{{1,2}}(?:st|nd|rd|th)|\d{{4}}-\d\d-\d\d"
    r"|january|february|march|april|(?<=in )may|(?<=to )may|june|july|august|september|october|november|december"
)
_ISO = r"\d{4}(?:-\d\d){0,2}(?: to \d{4}-\d\d-\d\d)?"
_TEMPORAL = _pattern(
    rf"\b(?P<weekly>{_DAY}s|(?:every|each) {_DAY})\b|(?:\b(?:{_DATE}) )?\((?P<resolved>{_ISO})\)|\b(?P<date>{_DATE})\b"
    r"|\b(?P<time>\d{1,2}(?::\d\d)? ?[ap]m|\d{1,2}:\d\d|noon|midnight)\b"
)
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}

_REWRITES = [
    (_pattern(source), replacement)
    for source, replacement in (
        (r"^(?:(?:no+|nope|wait|sorry|oh|ok|okay|so|actually|correction|update|reminder|decision)[,:!.—-]+ *)+", ""),
        (r"^(?:please )?(?:remember|note)(?: that|:) ", ""),
        (r"\b(?:from now on|going forward|these days|by the way|after all|any more|any longer)\b,?", " now "),
        (r"^(?:the )?(?:user|owner)'s\b", "my"),
        (r"^(?:the )?user\b|^the owner(?! (?:of|for)\b)", "I"),
        (r"\b(?:can'?t|cannot) stand\b|\b(?:hate|dislike|detest|loathe)s?\b", "not like"),
        (r"\b(?:love|adore|enjoy)s?\b", "like"),
        (r"\bcan't\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"(?<=\w)n't\b|(?<=\bdo)nt\b|(?<=\bdoes)nt\b|(?<=\bis)nt\b", " not"),
        (r"\bi'?m\b", "I am"),
        (r"\b(it|that|he|she|name)'s\b", r"\1 is"),
        (r"'re\b", " are"),
        (r"'(?:ve|ll|d)\b", ""),
        (r"\bno longer\b", "now not"),
        (r"\b(I|we) used to\b|\b(I|we) (?:have )?(?:stopped|quit|gave up)(?= \w+ing\b)", r"\1\2 now not"),
        (r"^stop(?= \w+ing\b)", "now not"),
        (r"\bI (?:have |just )*(?:left|quit) (?:my job at )?(?=(?-i:[A-Z]))", "I now not work at "),
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (
            r"\b(?:went|gone) (?:up|down) (?=to|from)|\b(?:increased|raised|lowered|dropped|rose) (?=to|from)",
            "changed ",
        ),
        (r"^(?:I|we) (?:need to|have to|must) (?:submit|finish|hand in|file|deliver) (.{1,60}) by ", r"\1 is due "),
        (r"\bvs code\b", "vscode"),
        (r"\b(?-i:PostgreSQL)\b", "Postgres"),
        (r"\blet'?s\b", "let"),
        (r"讨厌", "不喜欢"),
    )
]
_UP_TO_A_PAUSE = (
    r"(?P<rejected>(?:[^,;.()—]|\.(?=\w)|\(\d[^)]*\)){1,80}?)(?=[,;)—]|\.(?!\w)|$| (?:for|in|on|when|now)\b)"
)
_REJECTIONS = [
    _pattern(source)
    for source in (
        r"\bnot (?P<rejected>[^,;]{1,40}?)(?:,? but|[,;—] ?(?:it is|its))\b",
        rf"(?:[,(—–;] ?(?:and )?not| - not| and not|\binstead of|\brather than|\(was) (?:on |at |in )?{_UP_TO_A_PAUSE}",
        r"(?<=\d) not (?P<rejected>\d[\w.:]*)",
        r"\bfrom (?P<rejected>.{1,50}?)(?= to\b)",
        rf"(?: over| to) {_UP_TO_A_PAUSE}",
    )
]
_FROM_TO, _OVER = _REJECTIONS[-2:]
_CHANGE_VERB = _pattern(
    r"\b(?:moved|chang(?:ed|ing)|switch(?:ed|ing)?|pushed|postponed|rescheduled|extended|migrat(?:ed|ing)|delayed"
    r"|bumped|shifted|renamed|moving|instead|(?:went|gone) (?:up|down)|t(?:ook|aken|akes) over)\b"
    r"|^(?:correction|no|nope)[,:]|改成|改为|改到"
)
_NOW = _pattern(
    r"\b(?:(?<!^)now|now (?:I|we|my|our)|actually|any ?more|nowadays|(?:my|our) new|these days|going forward"
    r"|from (?:here|now)|as of|no longer|used to|stopped|quit|left)\b|现在|^update:"
)
_ADDS = _pattern(
    r"\b(?:also|too(?! (?!so|and|but|now)\w)|as well|plus|another|second|additional|both|side|part[- ]time"
    r"|other)\b|也|还"
)
_UNSURE = _pattern(
    r"\b(?:if|whether|unless|maybe|perhaps|might|could|would|wish|hope|considering|thinking|probably|sometimes|said"
    r"|says|discussed|temporarily|for now|now and (?:then|again)|this time|for once|suppose|imagine)\b|[?？]"
)
_PAST_FORM = _pattern(r"^(?:I|we|[A-Z]\w+)?(?: ?(?:just|have|recently))* ?\w{2,}[^e\W]ed\b")
_SCHEME = _pattern(r"\bhttps?://")
_MINUS = re.compile(r"(?<![\w.,)%°-])[-−–][$€£¥]?$")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_NUMBER = r"\b\d(?:[\w.:]*\w)?"
_BARE_VALUE = _pattern(rf"(?:it(?:'?s| is) )?(?:on |at )?({_NUMBER})(?:,? not {_NUMBER})?\W*")


class Word(NamedTuple):
    term: str
    shape: Shape


@dataclass(frozen=True, slots=True)
class Wording:
    words: tuple[Word, ...]  # without fillers, negations and what is rejected
    content: tuple[Word, ...]  # and without the words that only join the others
    terms: frozenset[str]
    spelling: Spelling
    rejected: frozenset[str]
    asides: frozenset[str]  # the terms of its reason, and the literals there and in what is rejected
    rejects_a_date: bool
    gives_reason: bool
    negated: bool
    past: bool
    indefinite: bool  # about "a meeting", of which there may be many
    first_person: bool
    points_outside: bool
    unsure: bool
    adds: bool
    says_instead: bool
    change: int  # 0: none is mentioned, 1: "now", 2: "moved", "instead" or a correction


class Said(NamedTuple):
    text: str
    kind: str

    @property
    def wording(self) -> Wording:
        return read_wording(self.text, self.kind == "correction")


@lru_cache(16_384)
def read_wording(text: str, corrects: bool = False) -> Wording:
    said = tidied(text)
    change = 2 if corrects or _CHANGE_VERB.search(said) else int(bool(_NOW.search(said)))
    plain = REASON.sub("", _with_its_question(said))
    for pattern, replacement in _REWRITES:
        plain = pattern.sub(replacement, plain)
    plain, rejected = _split_off_rejected(plain)
    spelt = [word.lower() for word in re.findall(r"[\u3400-\u9fff]|\w+", plain)]
    words = _words(plain)
    content = tuple(word for word in words if word.shape not in JOINERS)
    reason = " ".join(REASON.findall(said))
    is_past = not lexicon.PAST.isdisjoint(spelt) or bool(_PAST_FORM.match(plain))
    return Wording(
        words=words,
        content=content,
        terms=frozenset(word.term for word in content),
        spelling=spelling_of(_TEMPORAL.sub(" ", plain)),
        rejected=_terms(rejected),
        asides=_terms(reason) | spelling_of(f"{reason} {rejected}").literals,
        rejects_a_date=any(word.shape == "date" for word in _words(rejected)),
        gives_reason=bool(reason),
        negated=sum(word in lexicon.NEGATIONS for word in spelt) % 2 == 1,
        past=is_past and not _CHANGE_VERB.search(plain) and not {"decided", "chose", "agreed", "picked"} & {*spelt},
        indefinite=not lexicon.INDEFINITE.isdisjoint(spelt[:4]),
        first_person=not lexicon.SELF.isdisjoint(spelt),
        points_outside=not lexicon.POINTERS.isdisjoint(spelt[:1]),
        unsure=bool(_UNSURE.search(plain)),
        adds=bool(_ADDS.search(said)),
        says_instead="instead" in spelt,
        change=change,
    )


def _with_its_question(text: str) -> str:
    """A bare value in reply to a sentence with one value stands for that sentence, put right."""
    quoted, arrow, reply = text.removeprefix("“").rpartition("” → ")
    value = _BARE_VALUE.fullmatch(reply)
    if arrow and value and len(re.findall(_NUMBER, quoted)) == 1 and not quoted.endswith("?"):
        return re.sub(_NUMBER, value[1], quoted)
    return text


def _split_off_rejected(text: str) -> tuple[str, str]:
    for pattern in _REJECTIONS:
        start = 0
        if pattern is _FROM_TO and not _CHANGE_VERB.search(text):
            continue
        if pattern is _OVER:
            verb = re.search(r"\b(?:prefers?|chose|picked) (?:to )?", text, re.IGNORECASE)
            if not verb:
                continue
            start = verb.end()
        if match := pattern.search(text, start):
            return f"{text[: match.start()]} {text[match.end() :]}", match["rejected"]
    return text, ""


def words_in(phrase: str) -> tuple[Word, ...]:
    """Of a part of a sentence, in which a capital marks a name."""
    return _words(f" {phrase}")


def _terms(text: str) -> frozenset[str]:
    return frozenset(word.term for word in _words(text) if word.shape not in JOINERS)


def _words(text: str) -> tuple[Word, ...]:
    words: list[Word] = []
    text, cursor = _SCHEME.sub("", text), 0
    for match in _TEMPORAL.finditer(text):
        words += _plain_words(text[cursor : match.start()], opens=cursor == 0)
        shape: Shape = "weekly" if match["weekly"] else "time" if match["time"] else "date"
        words.append(Word(match["resolved"] or match[0].lower().replace(" ", ""), shape))
        cursor = match.end()
    return (*words, *_plain_words(text[cursor:], opens=cursor == 0))


def _plain_words(text: str, opens: bool) -> list[Word]:
    words: list[Word] = []
    for start, end, _ in words_of(text):
        run = text[start:end].removesuffix("'s")
        for spelt in run if _UNSPACED.match(run) else [run]:
            counted = bool(words) and words[-1].shape == "number"
            if word := _word(spelt, opens and start == 0, counted):
                is_negative = spelt[0].isdigit() and _MINUS.search(text, max(start - 2, 0), start)
                words.append(word._replace(term=f"-{word.term}") if is_negative else word)
    return words


@lru_cache(50_000)
def _word(spelt: str, opens: bool, counted: bool) -> Word | None:
    lowered = _NUMBERS.get(spelt.lower(), spelt.lower())
    if lowered in lexicon.FILLERS or lowered in lexicon.NEGATIONS or lowered in lexicon.INDEFINITE:
        return None
    if re.match(r"v?\d", lowered):
        return Word(lowered, "version" if "." in lowered else "number")
    closed: dict[Shape, frozenset[str]] = {
        "self": lexicon.SELF,
        "copula": lexicon.COPULAS,
        "preposition": lexicon.PREPOSITIONS,
    }
    if shape := next((shape for shape, members in closed.items() if lowered in members and spelt != "US"), None):
        return Word(lowered if shape == "preposition" else shape, shape)
    term = "have" if lowered == "has" else lexicon.stem(lowered)
    term = lexicon.SYNONYMS.get(term, term)
    if spelt[1:].islower() and (opens or spelt.islower()):
        joins = term in lexicon.LINKS or term in lexicon.CHANGES or (term in lexicon.GENERIC and not counted)
        return Word(term, "link" if joins else "word" if spelt.isalpha() else "name")
    return Word(term, "word" if spelt == lowered and spelt.isalpha() else "name")
