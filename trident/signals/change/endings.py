"""What a speaker has or uses, and the ways of saying that this has ended: "Sold the Volvo"."""

import re
from functools import lru_cache
from itertools import dropwhile
from typing import NamedTuple

from trident.signals.change import lexicon
from trident.signals.change.claims import claims_of
from trident.signals.change.clauses import clauses_of
from trident.signals.change.wording import JOINERS, Said, Word, words_in

TIED_NAMES = 4

_OWNING = "have|have got|got|own|is"
_USING = r"use|am using|are using|run|drive|ride|wear|(?!work|live)\w+ with"
_CONSUMING = "take|am taking|am on|drink|eat|smoke"
_BELONGING = "am with|are with|bank with|subscribe to|pay for"
_STUDYING = "study at|am studying at|am a student at"
_HAVING = f"{_OWNING}|{_BELONGING}|{_STUDYING}|{_CONSUMING}|{_USING}"

# An ending fits only some ways of having: one drops a tool for good, and a phone on the floor.
_ENDS = {
    "sold|scrapped|traded in|gave away|given away|got rid of|gotten rid of": (_OWNING, _USING),
    "ditched|replaced|swapped": (_OWNING, _USING, _BELONGING),
    "(?:switched|migrated|moved)(?: away)? (?:from|off)|stopped using": ("is", _USING, _BELONGING),
    "dropped|uninstalled": ("use|am using|are using",),
    "cancell?ed|unsubscribed from": (_OWNING, "use", _BELONGING),
    "gave up|given up": ("use|have|have got", _CONSUMING),
    "quit|came off|come off|am off|stopped taking": (_CONSUMING,),
    "left": (_BELONGING, _STUDYING),
    "graduated from|dropped out of": (_STUDYING,),
}
# Said of a name, these end whatever one did with it.
_PARTING = (
    "ditched|abandoned|scrap(?:ped)?|fired|dropped|uninstalled|cancell?ed|unsubscribed from|stopped using|gave up on"
    "|parted ways with|withdrew from|replaced|swapped|(?:switched|migrated|moved)(?: away from| off)"
)
ENDING_VERB = "|".join([_PARTING, *_ENDS])

_THING = r"(?P<thing>[^,;()]{1,60}?)"
_HELD = re.compile(
    rf"(?:(?:I|we)(?: (?:currently|mostly|still|now))? (?P<verb>{_HAVING})"
    rf"|(?:my|our)(?: [\w-]+){{1,2}} (?P<copula>is)) {_THING}(?: (?:for|as|every|at|that) [^,;]{{1,40}})?(?: now)?\W*",
    re.IGNORECASE,
)
_ENDED = re.compile(
    rf"(?:actually )?(?:(?:I|we) )?(?:(?:have|just|finally|recently|actually) )*(?P<verb>{ENDING_VERB}) {_THING}"
    rf"(?: (?P<link>with|for|to) (?!good\b)(?P<successor>[^,;()]{{1,40}}?))?"
    r"(?: now| recently| completely| entirely| this (?:month|year)(?: \([^)]*\))?)?\W*",
    re.IGNORECASE,
)
_CALLED_OFF = re.compile(
    r"(?P<thing>.{1,60}) (?:is|was|has been|got) (?:cancell?ed|called off|discontinued)(?: now| due to .+)?\W*"
    r"|(?:(?:I|we)(?:'ve| have)? )?(?:cancell?ed|called off|discontinued) (?P<object>.{1,60}?)\W*",
    re.IGNORECASE,
)
# What was called off that long ago may have been booked again since.
_LONG_AGO = re.compile(r"\blast (?!night|week|\w+day)\w|\bweeks ago\b", re.IGNORECASE)
# Not "my dad drives", nor "Tom is on".
_ABOUT_ONESELF = re.compile(
    r"(?!(?:my|our) \w+(?:'s| \w+s\b(?<! is)))(?:I|we|my|our|the|all)\b|\w+(?:ed|ing) |[\w ]{1,30} (?:are|is run) ",
    re.IGNORECASE,
)
_CHOOSES = re.compile(r"(?:(?:I|we) (?:have )?)?(?:signed|hired|booked|joined|settled|went with)\b", re.IGNORECASE)
_FOR_A_PURPOSE = ("ditched", "dropped", "left", "scrap", "scrapped")  # "dropped DHL for UPS", but also "for parcels"
_LINK_OF = {"replaced": "with", "switched": "to", "migrated": "to", "moved": "to"}
_LINK_OF |= dict.fromkeys(("swapped", "traded", *_FOR_A_PURPOSE), "for")
_IN_FULL = [
    (re.compile(source, re.IGNORECASE), replacement)
    for source, replacement in (
        (r"^(?:the )?user['’]s\b", "my"),
        (r"^(?:the )?user has\b|^I['’]ve\b", "I have"),
        (r"^(?:the )?user is\b|^I['’]m\b", "I am"),
        (r"^(?:the )?user (\w+?)s?\b", r"I \1"),
        (r"^we['’]ve\b", "we have"),
        (r"^we['’]re\b", "we are"),
    )
]
_UNSAID = frozenset(map(lexicon.stem, ("subscription", "membership", "account")))
_COUNTED = re.compile(r"(?:an?|my|our|the) ", re.IGNORECASE)
_SETTING = frozenset({"for", "in", "on", "at", "to"})


class Tie(NamedTuple):
    verb: str
    thing: tuple[Word, ...]
    is_counted: bool  # "a Kindle" or "the Kindle", and not "Jira"
    purpose: frozenset[str] = frozenset()  # the ending holds for this alone


def ends(older: Said, newer: Said) -> bool:
    """Whether the newer statement gives up the very thing that the older one has."""
    endings = _endings_in(newer.text)
    held = _held_in(older.text) if endings else None
    return _is_called_off(older, newer) or any(
        (held and _fits(ended.verb, held.verb) and _is_same(held, ended)) or _parts_with(older, ended)
        for ended in endings
    )


def _parts_with(older: Said, ended: Tie) -> bool:
    """To ditch Zoom ends "Our calls are on Zoom", but not "Zoom needs a plugin" or "I know Zoom well"."""
    old, text = older.wording, _in_full(older.text)
    terms = {word.term for word in ended.thing}
    if not re.fullmatch(_PARTING, ended.verb) or (ended.is_counted and ended.verb == "dropped"):
        return False
    if not terms | ended.purpose <= old.terms or old.terms & lexicon.ATTITUDES or old.negated or old.unsure:
        return False
    if (old.past and not _CHOOSES.match(text)) or not _ABOUT_ONESELF.match(text) or " and " in text:
        return False
    places = [n for n, word in enumerate(old.words) if word.term in terms]
    if places[0] == 0 or any(old.words[n].shape != "name" for n in places):
        return False
    before, after = old.words[places[0] - 1].shape, next((word.shape for word in old.words[places[-1] + 1 :]), "")
    return after != "word" and (before, after) != ("name", "name")  # "a Kindle case", "Hollow Oak Barn"


def _is_called_off(older: Said, newer: Said) -> bool:
    """Of something with one date. A weekly meeting that is cancelled is back the week after."""
    calls = [match for clause in clauses_of(newer.text) if (match := _CALLED_OFF.fullmatch(clause))]
    words = older.wording.words
    dates = [n for n, word in enumerate(words) if word.shape == "date"]
    if not calls or len(dates) != 1 or older.wording.past or re.search(r"\b(?:every|each)\b", older.text):
        return False
    if _LONG_AGO.search(newer.text):
        return False
    subject = {word.term for word in words[: dates[0]] if word.shape not in JOINERS} - lexicon.MEASURING
    named = ({word.term for word in _thing(call["thing"] or call["object"])} for call in calls)
    return bool(subject) and any(terms - lexicon.MEASURING - {words[dates[0]].term} == subject for terms in named)


def tied_terms(said: Said) -> set[str]:
    """The words for what it has or gives up, by which the two statements find each other."""
    ties = [*_endings_in(said.text), *filter(None, (_held_in(claim.core) for claim in claims_of(said.text)))]
    names = [word.term for word in said.wording.content if word.shape == "name"]
    return {tie.thing[0].term for tie in ties} | {*names[:TIED_NAMES]}


@lru_cache(16_384)
def _held_in(text: str) -> Tie | None:
    match = _HELD.fullmatch(_in_full(text))
    thing = _thing(match["thing"]) if match else ()
    if not match or not thing or " and " in match["thing"]:  # the other thing would go with it
        return None
    if match["copula"] and thing[0].shape != "name":  # "my laptop is slow"
        return None
    verb = (match["verb"] or match["copula"]).lower()
    if verb in ("drive", "ride"):  # "a blue 2019 Volvo" goes by its make
        thing = tuple(dropwhile(lambda word: word.shape != "name", thing)) or thing
    return Tie(verb, thing, bool(_COUNTED.match(match["thing"])))


@lru_cache(16_384)
def _endings_in(text: str) -> tuple[Tie, ...]:
    endings = []
    for place, clause in enumerate(clauses_of(text)):
        spelt = _in_full(clause)
        # With no subject, a later clause is about whoever the first is about.
        if (match := _ENDED.fullmatch(spelt)) and (place == 0 or re.match(r"(?:I|we) ", spelt, re.IGNORECASE)):
            verb, thing = match["verb"].lower(), _thing(match["thing"])
            is_one_of_many = re.match(r"an? ", match["thing"])
            successor = match["successor"] or ""
            if thing and not is_one_of_many and _is_outright(verb, match["link"], successor):
                plain = (word.term for word in _thing(successor) if word.shape != "name")
                purpose = frozenset(plain if verb in _FOR_A_PURPOSE else ())
                endings.append(Tie(verb, thing, bool(_COUNTED.match(match["thing"])), purpose))
    return tuple(endings)


def _is_outright(verb: str, link: str | None, successor: str) -> bool:
    """Not "quit Slack for the evening", nor "replaced Redis with Kafka for the queue"."""
    if not link or verb == "sold":
        return verb not in ("replaced", "swapped")  # perhaps with another of the same
    is_limited = any(word.term in _SETTING or word.shape == "date" for word in words_in(successor))
    return link.lower() == _LINK_OF.get(verb.split()[0]) and not is_limited


def _fits(ending: str, having: str) -> bool:
    return any(re.fullmatch(verbs, ending) and re.fullmatch("|".join(ways), having) for verbs, ways in _ENDS.items())


def _is_same(held: Tie, ended: Tie) -> bool:
    """A model's name may be left out: "the Volvo" is "a Volvo V60", but "my Kindle" is not "a Kindle case"."""
    had, lost = ([word.term for word in tie.thing] for tie in (held, ended))
    if ended.purpose or (ended.verb == "sold" and not ended.is_counted):  # "sold AAPL" may leave some
        return False
    if re.fullmatch(r"dropped|c[ao]me off", ended.verb) and (held.is_counted or ended.is_counted):  # a table, a bike
        return False
    return had[: len(lost)] == lost and all(word.shape in ("name", "number") for word in held.thing[len(lost) :])


def _thing(phrase: str) -> tuple[Word, ...]:
    return tuple(word for word in words_in(phrase) if word.shape not in JOINERS and word.term not in _UNSAID)


def _in_full(text: str) -> str:
    """And in the first person, since an agent writes "the user drives"."""
    for pattern, replacement in _IN_FULL:
        text = pattern.sub(replacement, text)
    return text
