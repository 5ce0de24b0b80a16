"""Reads from an English sentence whether a date such as "on Friday" lies behind the speaker or ahead."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

# "I booked the dentist on Friday" may give the day of the booking or of the visit.
Tense = Literal["past", "future", "either"]

NEARBY_CHARS = 300


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_IRREGULAR = _words(
    """was were had did wasn't weren't hadn't didn't couldn't ate became began bit blew bought broke brought built came
    caught chose died drank drew drove fed fell felt flew forgot found froze gave got grew heard held hid hit hurt kept
    knew led left lent lost made met paid quit ran rang rode rose said sang sat saw sent shot slept sold spent spoke
    stole stood swam taught thought threw told took tore used went woke won wore wrote agreed 了"""
)
_NOT_VERBS = _words("hundred wicked naked sacred shed embed")
_DETERMINERS = _words("a an the my our your his their its another some very")
_SAME_IN_THE_PAST = _words("put set cut let read shut")
_PRONOUNS = _words("i we he she they")
_RELATIVES = _words("who which that")
_ADVERB = re.compile(r"\w+ly|just|also|all|both|never|then|first|already|even|now|still")
# A participle after one of these is not in the past: "is closed", "need it finished".
_AUXILIARIES = _words(
    """am is are isn't aren't 'm 're 's be being will won't 'll shall can can't must should need needs want wants
    get gets getting have has 've 'd having"""
)
_PERFECT = _words("have has 've 'd")
_SCHEDULED = re.compile(r"(?:start|begin|arrive|come|leave|end|open|close|expire|land|go|goe|fly|flie|launche?)s?|runs")
_ARRANGES = re.compile(
    r"(?:booked|(?:re)?scheduled|planned|arranged|reserved|registered|signed up|invited|expected|confirmed|cancell?ed"
    r"|(?:bought|got) .*tickets?"
    r"|(?:got|made|offered(?: \w+)?) an? (?:\w+ )?(?:appointment|interview|exam|viewing|reservation|booking|slot))\b"
)
_INTENDS = re.compile(r"(?:decided|agreed|promised|planned|offered|arranged|asked|told|said)(?: \w+){0,2} to ")
_POSTPONES = re.compile(r"moved|pushed|scheduled|postponed|extended|changed|delayed|bumped|shifted|slipped|forward")
_CALLED_OFF = re.compile(r"\b(?:cancell?ed|called off)\b")  # said of what lay ahead as much as of what lies behind
_TARGET = re.compile(r"\b(?P<link>to|until|till|for|by|before|due(?: on)?|since)(?: the)? $")
_CLAUSE_END = re.compile(r"[,;:.!?](?: |$)|[，。；]| [—–-] | (?:and|but|so|because) ")
_WORD = re.compile(r"了|'(?:m|re|s|ll|ve|d)\b|[a-z]+n't|[a-z\d]+", re.IGNORECASE)


class _Verb(NamedTuple):
    start: int
    tense: Tense


def tense_between(before: str, after: str) -> Tense | None:
    """Of the date that stands between the two texts. None if no verb shows it."""
    before, after = before[-NEARBY_CHARS:].replace("’", "'"), after[:NEARBY_CHARS].replace("’", "'")
    *earlier, clause = _CLAUSE_END.split(before)
    verbs = list(_verbs(clause))
    lowered = clause.lower()
    predicate = lowered[verbs[-1].start :] if verbs else ""
    if (target := _TARGET.search(lowered)) and (tense := _after_link(target["link"], predicate)):
        return tense
    if verbs:
        return _of_predicate(predicate) if verbs[-1].tense == "past" else verbs[-1].tense
    rest = _CLAUSE_END.split(after.removeprefix("'s").lstrip(","), 1)[0]
    if following := next(_verbs(rest), None):
        return "either" if following.tense == "past" and _CALLED_OFF.search(rest) else following.tense
    is_in_a_list = earlier and lowered.strip() in ("", "on", "again on")
    return tense_between(f"{earlier[-1]} ", "") if is_in_a_list else None


def speaks_of_the_past(text: str) -> bool:
    return any(verb.tense == "past" for clause in _CLAUSE_END.split(text.replace("’", "'")) for verb in _verbs(clause))


def _after_link(link: str, predicate: str) -> Tense | None:
    if link == "since":
        return "past"
    if link == "for" or _POSTPONES.search(predicate):
        return "future"
    was_so = re.match(r"w(?:as|ere)\b", predicate)
    return None if was_so or link in ("to", "until", "till") else "future"


def _of_predicate(predicate: str) -> Tense:
    """Of a verb in the past, with the words between it and the date."""
    if _INTENDS.match(predicate):
        return "future"
    return "either" if _ARRANGES.match(predicate) else "past"


def _verbs(clause: str) -> Iterator[_Verb]:
    """Those that carry a tense."""
    previous = ""
    tense: Tense | None = None  # of the verb since the last subject
    for match in _WORD.finditer(clause):
        word = match[0].lower()
        is_name = bool(previous) and match[0].istitle()
        if word == "'s" and previous not in ("it", "he", "she", "that", "there"):
            word = "their"
        elif word in _PRONOUNS or word in _RELATIVES:
            tense = None
        elif is_name:
            tense = None if tense == "future" else tense  # "is based on the figures Ana sent"
        elif _ADVERB.fullmatch(word):
            continue
        elif found := _tense_of(word, previous, tense):
            tense = found
            yield _Verb(match.start(), tense)
        previous = word


def _tense_of(word: str, previous: str, so_far: Tense | None) -> Tense | None:
    if (previous in _DETERMINERS and word != "getting") or (previous in _PERFECT and word == "got"):
        return None
    if so_far == "past" and previous in ("to", "not", "didn't", "couldn't"):
        return None
    if word in _AUXILIARIES or _SCHEDULED.fullmatch(word):
        return "future"
    if _is_past_form(word) or (word in _SAME_IN_THE_PAST and previous in _PRONOUNS):
        is_finite = not so_far or previous in _PERFECT or (so_far == "future" and word in ("was", "were"))
        return "past" if is_finite else None
    return "future" if previous in _PRONOUNS else None


def _is_past_form(word: str) -> bool:
    return word in _IRREGULAR or (bool(re.fullmatch(r"\w{2,}[^e]ed", word)) and word not in _NOT_VERBS)
