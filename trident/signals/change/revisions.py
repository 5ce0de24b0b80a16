"""A new value for the same subject, however the sentence is built: "Finance cut the Q3 budget to 28k".

The later clause must name the earlier subject in full, and hold no word that could make it about something else.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from trident.signals.change import lexicon
from trident.signals.change.claims import claims_of
from trident.signals.change.clauses import clauses_of
from trident.signals.change.wording import JOINERS, VALUES, Said, Word, Wording

NAME_WORDS = 3
SUBJECT_TERMS = 3
_IDLE = lexicon.REVISING | lexicon.PADDING
_OPTIONAL = _IDLE | lexicon.MEASURING | lexicon.VAGUE | lexicon.UNITS
_VERBS = lexicon.LINKS | lexicon.MEASURING | lexicon.REVISING
_MONEY = re.compile(r"[$€£] ?\d|\d ?(?:€|k\b|euros?|dollars?|pounds|bucks|quid|usd|eur|gbp)", re.IGNORECASE)
_AMOUNT = re.compile(rf"{_MONEY.pattern}|\d ?[%°]", re.IGNORECASE)
_HOUR = re.compile(r"[12]?\d(?:\.[0-5]\d)?")

Words = Sequence[Word]


class _Exchange(NamedTuple):
    """The places of what the earlier statement had, and of what the later has for it."""

    lost: list[int]
    gained: list[int]


def revises(older: Said, newer: Said) -> bool:
    if older.wording.past or older.wording.negated or older.wording.unsure:
        return False
    return any(_revises(older, Said(clause, newer.kind), newer.wording.change) for clause in clauses_of(newer.text))


def revised_terms(said: Said) -> set[str]:
    """What it gives a value or a name for. Two statements find each other by these, in whatever order they come."""
    terms: set[str] = set()
    for clause in {*clauses_of(said.text), *(claim.core for claim in claims_of(said.text))}:
        words = Said(clause, said.kind).wording.words
        if any(word.shape in VALUES or word.shape == "name" or word.term in lexicon.REVISING for word in words):
            terms.update([words[n].term for n in _telling(words) if words[n].shape not in VALUES][:SUBJECT_TERMS])
    return terms


def _revises(older: Said, clause: Said, change: int) -> bool:
    old, new = older.wording, clause.wording
    revising = lexicon.REVISING - old.terms
    words = _without_actor(new.words, old, revising)
    ahead = takewhile(lambda word: word.shape not in VALUES, words)
    moved = any(word.term in revising for word in ahead)
    if new.negated or not (moved or change or _is_restated(older, clause)):
        return False
    if new.past and not moved:
        return False
    if new.rejected and new.rejected.isdisjoint(old.terms) and not new.rejects_a_date:
        return False
    periods = [wording.terms & lexicon.PERIODS for wording in (old, new)]
    if (all(periods) and periods[0] != periods[1]) or (_MONEY.search(clause.text) and not _MONEY.search(older.text)):
        return False
    exchange = _of_values(old.words, words) or (_of_names(old, words, new.rejected) if moved else None)
    if not exchange or not set(_strange(words, old.words)) <= set(exchange.gained):
        return False
    subject = _subject(old.words, exchange.lost)
    return bool(subject) and subject <= {word.term for word in words}


def _without_actor(words: Words, old: Wording, revising: frozenset[str]) -> Words:
    """Who made the change does not matter: "the landlord put the rent up"."""
    at = next((n for n, word in enumerate(words) if word.term in revising), 0)
    actor, changed = ({word.term for word in part} for part in (words[:at], words[at + 1 : at + 4]))
    is_transitive = not changed.isdisjoint(old.terms) and words[at + 1].shape != "preposition"
    return words[at:] if is_transitive and actor.isdisjoint(old.terms) else words


def _is_restated(older: Said, newer: Said) -> bool:
    """The very same sentence needs no "now" for a price, a quantity or a starting time, of which there is one."""
    old, new = older.wording, newer.wording
    if len(old.words) != len(new.words) or old.indefinite or "trade" in (older.kind, newer.kind):
        return False
    differing = [n for n, pair in enumerate(zip(old.words, new.words, strict=True)) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    if _sort(old.words, differing[0]) == "number":
        return bool(_AMOUNT.search(older.text)) or _has_unit(old.words, differing[0])
    return not old.terms.isdisjoint(lexicon.HAPPENS_ONCE) and old.words[differing[0]].shape != "weekly"


def _strange(words: Words, known: Words) -> list[int]:
    """The places of the words that say something, and that the other statement lacks."""
    terms = {word.term for word in known} | _IDLE
    return [n for n, word in enumerate(words) if word.shape not in JOINERS and word.term not in terms]


def _of_values(old: Words, new: Words) -> _Exchange | None:
    gained = [n for n in _strange(new, old) if new[n].shape in VALUES]
    sorts = sorted(_sort(new, n) for n in gained)
    if sorts not in (["number"], ["date"], ["time"], ["date", "time"]):
        return None
    may_be_hour = sorts == ["number"] and _HOUR.fullmatch(new[gained[0]].term) and not _has_unit(new, gained[0])
    wanted = [*sorts, "time"] if may_be_hour else sorts
    lost = [n for n in _strange(old, new) if _sort(old, n) in wanted]
    if not 0 < len(lost) <= len(gained) or _is_label(old, lost[0]) or _is_label(new, gained[0]):
        return None
    return _Exchange(lost, gained)


def _sort(words: Words, at: int) -> str:
    word = words[at]
    if word.shape not in ("number", "version"):
        return "date" if word.shape == "weekly" else word.shape
    is_hour = at and words[at - 1].term == "at" and _HOUR.fullmatch(word.term) and not _has_unit(words, at)
    return "time" if is_hour else "number"


def _has_unit(words: Words, at: int) -> bool:
    return any(word.shape in ("word", "name") and word.term not in lexicon.REVISING for word in words[at + 1 : at + 2])


def _is_label(words: Words, at: int) -> bool:
    """A value ahead of the verb says which one is meant: "node 3 is up"."""
    verbs = [n for n, word in enumerate(words) if word.shape == "copula" or word.term in _VERBS]
    if any(0 < n < at for n in verbs):  # the first word of "build 12" is no verb
        return False
    return at + 1 in verbs or all(word.shape != "preposition" for word in words[:at])


def _of_names(old: Wording, new: Words, rejected: frozenset[str]) -> _Exchange | None:
    """As in "moved the docs to Vercel". Plain words count only where the old ones are named: "from tenor to bass"."""
    gained = _strange(new, old.words)
    lost = [n for n, word in enumerate(old.words) if word.term in rejected]
    if not lost:
        lost = [n for n in _strange(old.words, new) if old.words[n].shape == "name"]
        gained = [n for n in gained if new[n].shape == "name"]
    if not (_is_one_name(lost) and _is_one_name(gained)) or new[gained[0] - 1].term != "to":
        return None
    # A name may say who or what is meant: "my sister Noor", "the Rosedene home", "our booth at Medexpo is".
    beside = (old.words[lost[0] - 1], *old.words[lost[-1] + 1 : lost[-1] + 2])
    is_in_subject = any(word.shape == "copula" for word in old.words[lost[-1] :])
    if is_in_subject or (not rejected and any(word.shape == "word" for word in beside)):
        return None
    before, after = frozenset(old.words[n].term for n in lost), frozenset(new[n].term for n in gained)
    return None if lexicon.differ_in_sort(before, after) else _Exchange(lost, gained)


def _is_one_name(places: list[int]) -> bool:
    return 0 < len(places) <= NAME_WORDS and places[-1] - places[0] < len(places) and places[0] > 0


def _subject(words: Words, lost: list[int]) -> set[str]:
    """What comes before the value, or else just after it, and every other name."""
    telling = _telling(words)
    before, after = ([n for n in telling if n < lost[0]], [n for n in telling if n > lost[0] and n not in lost])
    return {words[n].term for n in (*(before or after[:1]), *(n for n in after if words[n].shape == "name"))}


def _telling(words: Words) -> list[int]:
    return [n for n, word in enumerate(words) if word.shape not in JOINERS and word.term not in _OPTIONAL]
