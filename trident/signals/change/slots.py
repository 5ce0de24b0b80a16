"""Relations that hold one value at a time, such as where somebody works, however they are worded."""

import re
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import available_timezones

from trident.entities.extraction import extract
from trident.entities.vocabulary import SPEAKER, name_key
from trident.signals.change.claims import claims_of
from trident.signals.change.likeness import likeness
from trident.signals.change.wording import Said

PLACE_SIMILARITY = 0.35

_ONE_OBJECT = ("works_at", "lives_in", "reports_to")
_ONE_SUBJECT = ("responsible_for", "dentist_of", "landlord_of", "accountant_of")
_MOVED = re.compile(
    r"\b(?:(?i:I|we|(?:the )?user)|(?P<who>[A-Z]\w+))(?:['’]ve| have| has| just| recently| finally)* "
    r"(?:moved|relocated)(?: back| house)?(?: from [\w ]{1,30}?)? to (?P<place>[A-Z][\w-]+(?: [A-Z]\w+)?)"
)
_PART_OF_THE_TIME = re.compile(
    r"\b(?:on (?:week\w+|\w+days)|during|in (?:the )?(?:summer|winter)|when|while|this week|at night|evenings"
    r"|in (?:19|20)\d\d|years ago)\b",
    re.I,
)
# Words besides the relation itself that an older statement may have, and still be about nothing else.
_SPARE_WORDS = 3


class Slot(NamedTuple):
    name: str
    value: str
    guessed: bool = False  # "moved to" is said of tools as well as of towns


@lru_cache(16_384)
def slots_of(text: str) -> tuple[Slot, ...]:
    slots = []
    for subject, predicate, target in extract(text)[1]:
        if predicate in _ONE_OBJECT:
            slots.append(Slot(f"{predicate} {name_key(subject)}", name_key(target)))
        elif predicate in ("manager_of", "boss_of"):
            slots.append(Slot(f"reports_to {name_key(target)}", name_key(subject)))
        elif predicate in _ONE_SUBJECT:
            slots.append(Slot(f"{predicate} {name_key(target)}", name_key(subject)))
    if moved := _MOVED.search(text):
        slots.append(Slot(f"lives_in {name_key(moved['who'] or SPEAKER)}", name_key(moved["place"]), guessed=True))
    return tuple(slots)


def fills_same_slot(older: Said, newer: Said) -> bool:
    before, after = slots_of(older.text), slots_of(newer.text)
    if len(before) != 1 or len(claims_of(older.text)) > 1 or _PART_OF_THE_TIME.search(f"{older.text} {newer.text}"):
        return False
    [old] = before
    rivals = [slot for slot in after if slot.name == old.name]
    if not rivals or len(older.wording.content) > len(f"{old.name} {old.value}".split()) + _SPARE_WORDS:
        return False
    if newer.wording.negated and not newer.wording.change:
        return False
    # "I work at Acme and at Birch" names the old value without giving it up.
    still_named = old.value in newer.text.casefold() and not newer.wording.change and not newer.wording.rejected
    return not still_named and all(_excludes(old, new, bool(newer.wording.change)) for new in rivals)


def _excludes(old: Slot, new: Slot, says_change: bool) -> bool:
    if set(old.value.split()) <= set(new.value.split()) or set(new.value.split()) <= set(old.value.split()):
        return False
    if not old.name.startswith("lives_in"):
        return True
    if not says_change and (old.value in _countries()) != (new.value in _countries()):
        return False  # a town may lie in the country
    return all(_is_place(slot.value) for slot in (old, new) if slot.guessed)


def is_town(name: str) -> bool:
    return name not in _countries() and _is_place(name)


def _is_place(name: str) -> bool:
    if name in _countries() or name in _cities():
        return True
    return max(likeness(name, city) for city in ("lisbon", "hamburg", "denver", "leeds", "osaka")) >= PLACE_SIMILARITY


@cache
def _countries() -> frozenset[str]:
    import pytz  # type: ignore[import-untyped, unused-ignore]

    names = {name.casefold() for name in pytz.country_names.values()}
    return frozenset(names | {"uk", "us", "usa", "england", "scotland", "wales", "europe", "california", "texas"})


@cache
def _cities() -> frozenset[str]:
    return frozenset(zone.rpartition("/")[2].replace("_", " ").casefold() for zone in available_timezones())
