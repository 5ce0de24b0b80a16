"""Compares two statements by one speaker. When in doubt they are different: a wrong match hides a true fact."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from trident.signals.change import lexicon
from trident.signals.change.claims import MAX_CHARS, claims_of, companions_in
from trident.signals.change.endings import ends
from trident.signals.change.likeness import likeness
from trident.signals.change.revisions import revises
from trident.signals.change.slots import fills_same_slot, is_town, slots_of
from trident.signals.change.wording import JOINERS, VALUES, Said, Word, Wording, read_wording

REPEAT_SIMILARITY = 0.95
SYNONYM_SIMILARITY = 0.8
SAME_SORT_SIMILARITY = 0.3
GAP_TERMS = 4
# "Rent went up by 50" means nothing without the earlier figure.
_BY_HOW_MUCH = re.compile(
    r"\b(?:up|down|rose|fell|(?:in|de)creased|raised|reduced|cut)(?: [^,;]{0,30}?by)? \W?\d(?!.* to )", re.IGNORECASE
)
_CHOOSING = frozenset(map(lexicon.stem, ("prefer", "decide", "choose", "pick", "go", "agree")))


def says_the_same(known: Said, new: Said) -> bool:
    """Whether the new statement adds nothing to the known one."""
    if is_written_otherwise(known, new):
        return False
    if known.text.casefold() == new.text.casefold():
        return True
    first, second = known.wording, new.wording
    if differs_in_substance(known, new) or not first.terms or not second.rejected <= first.rejected:
        return False
    if (first.past, first.unsure) != (second.past, second.unsure) or first.points_outside != second.points_outside:
        return False
    if len(new.text) <= 2 * len(known.text) + 20 and _is_reworded(known, new):
        return True
    lost, gained = first.terms - second.terms, second.terms - first.terms
    # The embedding model reads English, and hardly notices word order or one swapped word in a long sentence.
    if not all(map(str.isascii, lost | gained)) or len(lost | gained) > len(first.terms) // 2 + 1:
        return False
    before, after = _order(first, second.terms), _order(second, first.terms)
    if before != after and not _is_rotation(before, after):
        return False
    if lost and gained and likeness(" ".join(sorted(lost)), " ".join(sorted(gained))) < SYNONYM_SIMILARITY:
        return False
    return likeness(known.text, new.text) >= REPEAT_SIMILARITY


def _is_reworded(known: Said, new: Said) -> bool:
    first, second = known.wording, new.wording
    if first.terms != second.terms:
        return False
    before, after = _skeleton(first), _skeleton(second)
    return before == after or _is_rotation(before, after) or slots_of(known.text) == slots_of(new.text) != ()


def is_written_otherwise(known: Said, new: Said) -> bool:
    """Whether the new statement differs where terms do not show it: in its spelling, its reason or its far end."""
    first, second = known.wording, new.wording
    return (
        first.spelling.differs_from(second.spelling)
        or not second.asides <= first.asides
        or known.text[MAX_CHARS:].split() != new.text[MAX_CHARS:].split()
    )


def differs_in_substance(known: Said, new: Said) -> bool:
    """Whether a number, a sign, a date, a name, a negation or one of two opposites sets them apart."""
    first, second = known.wording, new.wording
    if first.spelling.differs_from(second.spelling):
        return True
    differing = first.terms ^ second.terms
    return first.negated != second.negated or any(
        word.term in differing and (word.shape != "word" or word.term in lexicon.FAMILY)
        for word in first.content + second.content
    )


def outdates(older: Said, newer: Said) -> bool:
    """Whether a claim of the older statement stops being true with the newer one."""
    return _outdates(older, newer) or any(_outdated_claims(older, newer))


def what_stays_true(older: Said, newer: Said) -> str:
    """The other claims of a statement that the newer one outdates in part."""
    outdated = _outdated_claims(older, newer)
    if not any(outdated):
        return ""
    claims = [
        text
        for claim, gone in zip(claims_of(older.text), outdated, strict=True)
        for text in (companions_in(claim) if gone else [claim.text])
    ]
    return "; ".join(claim for claim in claims if Said(claim, older.kind).wording.words[1:])


def _outdated_claims(older: Said, newer: Said) -> list[bool]:
    outdated: list[bool] = []
    for claim in claims_of(older.text):
        texts = {claim.text, claim.core}
        outdated.append(
            outdated[-1] if claim.depends else any(_outdates(Said(each, older.kind), newer) for each in texts)
        )
    return outdated


def _outdates(older: Said, newer: Said) -> bool:
    old, new = older.wording, newer.wording
    if old.points_outside or new.unsure or new.adds or _BY_HOW_MUCH.search(newer.text):
        return False
    if fills_same_slot(older, newer) or ends(older, newer) or revises(older, newer):
        return True
    return any(
        not reading.points_outside and (_denies(old, reading) or _swaps(old, reading, newer.kind))
        for reading in _readings(newer)
    )


def _readings(said: Said) -> Iterator[Wording]:
    """A statement that speaks of a change often says more besides."""
    yield said.wording
    if change := said.wording.change:
        cores = {claim.core for claim in claims_of(said.text)} - {said.text}
        yield from (replace(read_wording(core), change=change) for core in cores)


def _skeleton(wording: Wording) -> tuple[str, ...]:
    """Its content, with the joining words that can turn a meaning round."""
    bare = not any(word.shape in VALUES for word in wording.content)
    return tuple(
        word.term
        for word in wording.words
        if word.shape not in JOINERS or word.term in ("from", "back", "out", "up") or (bare and word.shape != "self")
    )


def _order(wording: Wording, among: frozenset[str]) -> tuple[str, ...]:
    return tuple(word.term for word in wording.content if word.term in among)


def _is_rotation(before: tuple[str, ...], after: tuple[str, ...]) -> bool:
    """Moving a whole phrase to the front keeps the sense. Exchanging two words does not."""
    return len(before) > 2 and any(before[n:] + before[:n] == after for n in range(len(before)))


def _denies(old: Wording, new: Wording) -> bool:
    if old.negated == new.negated or not new.terms or (old.past or new.past):
        return False
    if not new.spelling.literals <= {*old.spelling.words}:  # "not A-" leaves "A+" true
        return False
    before, after = _predication(old), _predication(new)
    # "I no longer work at Acme" also ends "I work at Acme as a tester".
    ends_more = new.negated and new.change and len(new.terms) > 1 and len(before) - len(after) <= 3
    return before == after or bool(ends_more and before[: len(after)] == after)


def _predication(wording: Wording) -> list[str]:
    return [word.term for word in wording.words if word.shape not in ("self", "copula")]


@dataclass(frozen=True, slots=True)
class _Gap:
    """The one stretch in which a statement differs from another, with the words around it."""

    before: tuple[Word, ...]
    words: tuple[Word, ...]
    after: tuple[Word, ...]

    @property
    def terms(self) -> frozenset[str]:
        return frozenset(word.term for word in self.words if word.shape not in JOINERS)

    @property
    def shapes(self) -> frozenset[str]:
        return frozenset(word.shape for word in self.words if word.shape not in JOINERS)

    @property
    def preposition(self) -> str:
        return self.before[-1].term if self.before and self.before[-1].shape == "preposition" else ""

    @property
    def follows_copula(self) -> bool:
        return any(word.shape == "copula" for word in self.before)

    @property
    def in_subject(self) -> bool:
        """As in "Server 2 is in Berlin"."""
        return not self.follows_copula and any(word.shape == "copula" for word in self.after)


def _gap(wording: Wording, other: Wording) -> _Gap | None:
    words = wording.words
    places = [n for n, word in enumerate(words) if word.shape not in JOINERS and word.term not in other.terms]
    if not places:
        return None
    before = tuple(word for word in words[: places[0]] if word.term not in lexicon.TITLES)
    gap = _Gap(before, words[places[0] : places[-1] + 1], words[places[-1] + 1 :])
    is_unbroken = len(places) == len(gap.words) or gap.shapes <= VALUES
    return gap if is_unbroken and gap.terms.isdisjoint(other.terms) and len(places) <= GAP_TERMS else None


def _swaps(old: Wording, new: Wording, kind: str) -> bool:
    """The same sentence with one thing exchanged, or with what it rules out added."""
    if old.negated != new.negated or len(old.terms - new.terms) > GAP_TERMS:
        return False
    if old.terms == new.terms:
        says_more = bool(new.rejected - old.rejected) or new.gives_reason > old.gives_reason
        return says_more and _skeleton(old) == _skeleton(new)
    if old.terms < new.terms:  # restated with more, as in "I prefer short answers with bullet points now"
        is_wish = old.words[:2] == new.words[:2] and any(word.term in ("prefer", "want") for word in old.words)
        return is_wish and bool(new.change) and len(old.terms) > 1
    lost, gained = _gap(old, new), _gap(new, old)
    if lost and gained and (lost.terms <= new.rejected or gained.terms <= old.rejected):
        return _names_one_thing(gained) and _names_one_thing(lost)
    if not lost or not gained or old.negated or _is_served(lost):
        return False
    if lost.in_subject or gained.in_subject:
        return bool(new.change) and not new.indefinite and _fills_role(lost) and _fills_role(gained)
    if (
        not (old.terms & new.terms or _is_age(lost) & _is_age(gained))
        or (new.past and new.change < 2)
        or (old.past and kind != "correction")
    ):
        return _chooses_again(old, new, lost, gained, kind)
    # It names what it replaces, and that is something else. A date may be spelt in two ways.
    if new.rejected and not old.rejected and not (new.rejects_a_date and "date" in lost.shapes):
        return False
    if lost.shapes | gained.shapes <= VALUES:
        return _changes_value(old, new, lost, gained, kind)
    return _chooses_again(old, new, lost, gained, kind) or _changes_attribute(new, lost, gained, kind)


def _is_served(gap: _Gap) -> bool:
    """How one takes coffee says nothing of tea: "my coffee black", "coffee with milk"."""
    if not gap.terms <= lexicon.DRINKS or not gap.after:
        return False
    return gap.after[0].shape not in VALUES and gap.after[0].term not in ("in", "at", "on", "for", "everi", "each")


def _fills_role(gap: _Gap) -> bool:
    """As in "Sam is the tech lead"."""
    return not gap.before and gap.in_subject and gap.after[-1].term in lexicon.SINGLE_ATTRIBUTES


def _is_age(gap: _Gap) -> bool:
    return [word.shape for word in (*gap.before, *gap.words, *gap.after)] == ["self", "copula", "number"]


def _names_one_thing(gap: _Gap) -> bool:
    return gap.terms.isdisjoint(lexicon.POINTERS) and (len(gap.terms) <= 2 or gap.shapes <= VALUES | {"name"})


def _changes_value(old: Wording, new: Wording, lost: _Gap, gained: _Gap, kind: str) -> bool:
    if not lost.before or not gained.before or (kind == "trade" and not new.change):
        return False
    opens_with_noun = lost.before[0].shape not in JOINERS or lost.before[0].term in lexicon.GENERIC
    if lost.shapes == {"number"} and len(lost.before) == 1 and opens_with_noun and lost.after:
        return False  # as in "Flight 447 leaves at nine"
    times = {"date", "time", "weekly"}
    is_hour = gained.before[-1].term == "at" or lost.before[-1].term == "at"
    if new.change:  # a bare number may be an hour or a day of the month
        is_a_when = lost.shapes != {"number"} or is_hour or lost.preposition in ("on", "by")
        return bool(lost.shapes & gained.shapes) or (is_a_when and (lost.shapes | gained.shapes) - {"number"} <= times)
    is_due = any(word.term in ("due", "deadlin") for word in old.words) and len(lost.terms) == 1
    if old.indefinite or new.indefinite or len(lost.terms) > 1 or (len(gained.terms) > 1 and not is_due):
        return False
    if is_hour or (lost.shapes | gained.shapes) & times:
        is_fixed = is_due or (lost.follows_copula and gained.follows_copula and _has_subject(lost))
        return is_fixed and "weekly" not in lost.shapes and (is_hour or bool(lost.shapes & gained.shapes))
    # A number straight after a noun may say which one is meant: "fix issue 12".
    is_label = lost.shapes == {"number"} and lost.before[-1].shape not in JOINERS and not lost.follows_copula
    has_unit = bool(lost.after) and lost.after[0].shape == "word" and len(lost.before) <= 2
    digits = [len(gap.words[0].term) for gap in (lost, gained)]
    return lost.shapes == gained.shapes and (has_unit or not is_label) and abs(digits[0] - digits[1]) <= 2


def _has_subject(gap: _Gap) -> bool:
    """A thing comes before "is": "the review is on Friday", and not "I am away on Friday"."""
    shapes = [word.shape for word in gap.before]
    between = shapes[shapes.index("copula") :]
    return not JOINERS.issuperset(shapes[: shapes.index("copula")]) and JOINERS.issuperset(between)


def _chooses_again(old: Wording, new: Wording, lost: _Gap, gained: _Gap, kind: str) -> bool:
    both = lost.terms | gained.terms
    if old.past or new.past or not lexicon.MANY_VERBS.isdisjoint(old.terms) or _is_offered_in_many(lost):
        return False
    if _scope_word(lost) or _scope_word(gained):  # "in the morning" and "in the evening" are two occasions
        return new.change == 2 and _one_family(both, (*lexicon.OPPOSITES, *lexicon.RIVALS))
    chosen = kind == "decision" or all(any(word.term in _CHOOSING for word in each.words) for each in (old, new))
    decisive = chosen or bool(new.change)
    has_context = bool(old.terms & new.terms) or new.change == 2 or _one_family(both, lexicon.DAILY_TOOLS)
    return _one_family(both, lexicon.OPPOSITES) or (decisive and has_context and _one_family(both, lexicon.RIVALS))


def _is_offered_in_many(gap: _Gap) -> bool:
    """As in "the course is in Spanish" and "the plugin works with Vue"."""
    is_translated = gap.terms <= lexicon.LANGUAGES and gap.follows_copula
    return is_translated or [word.term for word in gap.before[-2:]] == ["work", "with"]


def _scope_word(gap: _Gap) -> bool:
    occasions = ("morn", "afternoon", "even", "befor", "after", "first", "last", "daili", "week", "month", "min", "max")
    scoped = bool(gap.before) and gap.before[-1].term == "for"
    return (scoped or not gap.terms.isdisjoint(occasions)) and not any(word.term == "prefer" for word in gap.before)


def _one_family(terms: frozenset[str], families: tuple[frozenset[str], ...]) -> bool:
    return any(terms <= family for family in families)


def _changes_attribute(new: Wording, lost: _Gap, gained: _Gap, kind: str) -> bool:
    heads = [word.term for word in lost.before if word.shape not in JOINERS]
    if not lost.before or bool(lost.shapes & VALUES) != bool(gained.shapes & VALUES):
        return False
    both_named = lost.shapes == gained.shapes == {"name"}
    if new.change and _fills_same_place(lost, gained):
        return True
    if kind == "correction" and both_named and (lost.before, lost.after) == (gained.before, gained.after):
        return bool(heads) and lexicon.MANY_VERBS.isdisjoint(heads)
    if not heads:
        return False
    same_shapes = lost.shapes == gained.shapes and (lost.shapes != {"word"} or heads[-1] in lexicon.LOWER_CASE_NAMED)
    is_value = lost.before[-1].shape == "copula" and not lost.after and not gained.after
    is_single = heads[-1] in lexicon.SINGLE_ATTRIBUTES and (both_named or (new.change and same_shapes))
    if is_value and (is_single or lexicon.stem("favourite") in heads):
        joiner = gained.before[-1].shape if gained.before else ""
        return joiner == "copula" or (new.change == 2 and joiner in JOINERS)
    if heads[-1] in ("call", "name") and both_named and not lost.after:
        return any(word.shape in ("self", "copula") for word in lost.before[1:])
    moved = new.change == 2 and any(word.term in lexicon.CHANGES for word in gained.before)
    is_single = heads[-1] in lexicon.SINGLE_VERBS and lost.preposition == gained.preposition
    is_single &= heads[-1] != "report" or lost.preposition == "to"
    if lexicon.differ_in_sort(lost.terms, gained.terms) or (moved and gained.preposition != "to" and not is_single):
        return False
    return bool(new.change and (is_single or moved or new.says_instead)) and (
        both_named or (len(lost.terms) == 1 and _same_sort(lost.terms, gained.terms))
    )


def _fills_same_place(lost: _Gap, gained: _Gap) -> bool:
    """After a mere "now". Two names are no rivals for being names: an app is on Heroku and on TestFlight."""
    if lost.before[-2:] != gained.before[-2:]:
        return False
    both_named = lost.shapes == gained.shapes == {"name"}
    sorts = [lexicon.sorts_of(gap.terms) for gap in (lost, gained)]
    verb = lost.before[-1 - (bool(lost.preposition) and len(lost.before) > 1)]
    if verb.term == "use" and lost.after[:1] and lost.after[0].term in ("for", "as"):  # one tool for one purpose
        return both_named and not lexicon.differ_in_sort(lost.terms, gained.terms)
    if any(sort in lexicon.SORTS for sort in sorts[0] & sorts[1]) and verb.term not in lexicon.MANY_VERBS:
        return not _is_offered_in_many(lost)
    if both_named and lost.preposition == "with" and verb.term in ("insur", "regist"):
        return True
    is_kept_in = lost.preposition == "in" and any(word.term in ("store", "keep") for word in lost.before)
    if not (is_kept_in or verb.shape == "copula" or verb.term in ("use", "run", "store", "keep")):
        return False
    if sorts[0] & sorts[1]:
        return not _is_offered_in_many(lost)
    if both_named and lost.preposition == "in" and verb.shape != "copula":
        return _is_town(lost) == _is_town(gained) and (_is_town(lost) or (is_kept_in and not any(sorts)))
    if verb.shape != "copula" or not _has_subject(lost) or (lost.terms | gained.terms) & lexicon.LANGUAGES:
        return False
    if lost.preposition in ("", "with"):
        return both_named and _names_provider(lost)
    if both_named:
        return lost.preposition == "in" and _is_town(lost) and _is_town(gained)
    return lost.shapes == gained.shapes == {"word"} and _same_sort(lost.terms, gained.terms)


def _is_town(gap: _Gap) -> bool:
    return is_town(" ".join(word.term for word in gap.words))


def _names_provider(gap: _Gap) -> bool:
    """As in "my barber is Tony" and "our insurance is with Allianz"."""
    subject = [word.term for word in gap.before if word.shape not in JOINERS]
    return gap.before[0].shape == "self" and not gap.after and subject[-1] in lexicon.PROVIDERS


@lru_cache(1024)
def _same_sort(first: frozenset[str], second: frozenset[str]) -> bool:
    return likeness(" ".join(sorted(first)), " ".join(sorted(second))) >= SAME_SORT_SIMILARITY
