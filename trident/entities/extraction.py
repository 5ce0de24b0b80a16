"""Finds the entities and relations that an English statement names outright."""

from dataclasses import dataclass
from functools import lru_cache

import regex

from trident.entities.vocabulary import KIN, SPEAKER, WORK_ROLES, Entity, Link, name_key

_NOT_A_NAME = (
    "I|I'm|I've|I'll|We|You|He|She|It|They|The|A|An|My|Our|Your|His|Her|Their|This|That|These|Those|Who|What|Which"
    "|Nobody|Someone|Everyone|No|Yes|Now|And|But|So|Also|Actually|Please|Always|Never|If|When|From|Since|As|In|On|At"
    "|Remember|Note|Ask|Tell|Today|Yesterday|Tomorrow|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?"
)
_CAPITALISED = rf"(?!(?:{_NOT_A_NAME})\b)(?-i:\p{{Lu}})[\w&+-]*(?:\.\w+)*"
_NAME = rf"(?:(?:Dr|Mr|Ms|Mrs|St)\.? )?{_CAPITALISED}(?: (?:& |of |de |van )?{_CAPITALISED}){{0,3}}"
_ENDS_PHRASE = (
    "now|from|since|as|at|in|on|for|with|and|but|so|not|because|instead|these|until|going|again|too|while|when|after"
    "|last|this|next|today|yesterday|starting|anymore|is|are|was|to|then|which|who|if|btw"
)
_COMMON = rf"(?!(?:{_ENDS_PHRASE}|a|an|the|my|our|it|that|them|me|us|you|him|her|his|their|some|no|\d+)\b)[\w&+/-]+"
_THING = rf"(?:(?:the|our) )?(?P<object>{_COMMON}(?:\.\w+)*(?: {_COMMON}){{0,3}})"
_NO_PLACE = "home|night|nights|weekends|least|times|noon|myself|free|work|town|fear|hope|about|around|sync|long|hours"
# A name typed in lower case counts when it ends its clause.
_PLACE = rf"(?:(?:the )?(?P<object>{_NAME})|(?!(?:{_NO_PLACE})\b)(?P<object>(?!\d){_COMMON})(?=(?: now)?(?:[,.;!]|$)))"
_ROLE = rf"(?:(?:new|little|older|younger|best) )?(?P<role>{'|'.join(KIN + WORK_ROLES)})"
_SPEAKER = r"(?P<speaker>I|(?:the )?user)"
_TYPED_NAME = rf"^(?!(?:{_NOT_A_NAME})\b)\p{{Ll}}+"
_WHO = rf"\b(?:{_SPEAKER}|(?P<subject>{_NAME}|{_TYPED_NAME}(?= (?:now )?(?:owns|works|lives|is))),?)"
_NOW = r"(?:(?: |')(?:am|m|is|s|are|have|ve|has|now|currently|actually|just|recently|still|also|finally))*"
_MY = r"\b(?:my|(?:the )?user's)"
_AS_A = r"(?: now| remotely| full[- ]time)?(?: as an?(?: [\w-]+){1,3}?)?"
_JOBS = "engineer|developer|manager|designer|analyst|scientist|director|nurse|teacher|lawyer|lead|cto|ceo|researcher"
_THEN = rf"(?: (?:left|quit) {_NAME},? (?:and|to))?"
# One also starts at a gym, a school or a clinic.
_STARTED_AT = regex.compile(r"\bstarted at\b", regex.I)
_OF_WORK = regex.compile(
    r"\b(?:work\w*|job|role|position|employ\w+|hired|salary|left|quit|as (?:an?|the|their))\b", regex.I
)
_LIMITED = regex.compile(
    r"\b(?:if|whether|unless|maybe|might|wish|suppose|imagine|pretend|thinks?|thought|wonder|not true)\b|\?$", regex.I
)


@dataclass(frozen=True, slots=True)
class _Rule:
    predicate: str
    pattern: str  # compiled when a statement first needs it, since all of them take a quarter of a second
    subject_type: str
    object_type: str


def _rule(predicate: str, subject_type: str, object_type: str, *patterns: str) -> list[_Rule]:
    return [_Rule(predicate, pattern, subject_type, object_type) for pattern in patterns]


@lru_cache(1)
def _rules() -> dict[tuple[str, ...], list[_Rule]]:
    """By the words that must be present, which spares most statements every pattern."""
    return {
        ("work", "employ", "job", "joined", " at "): _rule(
            "works_at",
            "person",
            "organisation",
            rf"{_WHO}{_NOW}{_THEN}{_NOW} (?:(?:started )?work(?:s|ing)?|employed){_AS_A} (?:at|for|by) {_PLACE}",
            rf"{_WHO}{_NOW} (?:(?:started|got|took) (?:a|my)(?: new)? job|started) at {_PLACE}",
            rf"{_WHO}(?: am|'m| is)(?: now)? (?:an?|the)(?: [\w-]+){{0,2}} (?:{_JOBS}) at (?P<object>{_NAME})",
            rf"{_WHO}{_NOW} (?:left|quit) {_NAME},? and joined {_PLACE}",
            rf"{_WHO}{_NOW} joined (?P<object>{_NAME}) as (?!an? (?:member|volunteer))",
            rf"(?P<speaker>{_MY})(?: new)? (?:employer is|job is at)(?: now)? {_PLACE}",
        ),
        ("live", "living", "based", "moved", "relocated"): _rule(
            "lives_in",
            "person",
            "place",
            rf"{_WHO}{_NOW} (?:lives?|living)(?: now)? in {_PLACE}",
            rf"\b{_SPEAKER}{_NOW} based in {_PLACE}",
            rf"\b(?P<speaker>we){_NOW} live in {_PLACE}",
        ),
        ("own", "lead", "maintain", "responsible", "charge", "over "): _rule(
            "responsible_for",
            "person",
            "project",
            rf"{_WHO}{_NOW} (?:(?:owns?|leads?|maintains?)|responsible for|in charge of"
            rf"|(?:took|taken|takes|taking) over|the(?: new)? (?:owner|lead|maintainer) (?:of|for|on)) {_THING}",
            rf"^{_THING} (?:is|are)(?: now)? (?:owned|led|maintained) by (?P<subject>{_NAME})",
            rf"\bthe(?: new)? (?:owner|lead|maintainer) (?:of|for) {_THING} is(?: now)? (?P<subject>{_NAME})",
        ),
        ("report",): _rule("reports_to", "person", "person", rf"{_WHO}{_NOW} reports? to (?P<object>{_NAME})"),
        ("working on", "work on", "works on"): _rule(
            "works_on", "person", "project", rf"{_WHO}{_NOW} work(?:s|ing)? on (?:the |project )?(?P<object>{_NAME})"
        ),
        (" use", "runs on", "built", "hosted", " go with", "chose", "picked"): _rule(
            "uses",
            "project",
            "tool",
            rf"\b(?P<subject>{_NAME}){_NOW} (?:uses|runs on|built (?:on|with)|hosted on) (?P<object>{_NAME})",
            rf"\b(?:we (?:use|chose|picked)|(?:decided|going|agreed) to (?:use|go with)) (?P<object>{_NAME})"
            rf"(?: [\d.]+)? for (?:the |project )?(?P<subject>{_NAME})",
        ),
        (*KIN, *WORK_ROLES): _rule(
            "{role}_of",
            "person",
            "person",
            rf"(?P<of>{_MY}) {_ROLE}(?:'s name is| is(?: now)?(?: called| named)?|,)? (?P<subject>{_NAME})(?!'s|\w)",
            rf"\b(?P<subject>{_NAME})(?: is(?: now)?|,) (?:(?P<of>{_MY})|(?P<object>{_NAME})'s) {_ROLE}\b(?!'s)",
            rf"\b(?P<object>{_NAME})'s {_ROLE}(?: is(?: now)?|,)? (?P<subject>{_NAME})(?!'s|\w)",
            rf"\b(?P<of>I|(?:the )?user) (?:have|has) an? {_ROLE}(?: called| named|,) (?P<subject>{_NAME})",
        ),
    }


@lru_cache(1)
def _alias_pattern() -> regex.Pattern[str]:
    return regex.compile(
        rf"\b(?P<name>{_NAME}),? \(?(?:goes by|aka|a\.k\.a\.|(?:is )?(?:also known as|short for)) "
        rf"\"?(?P<alias>{_NAME})",
        regex.I,
    )


@lru_cache(4096)
def extract(text: str) -> tuple[tuple[Entity, ...], tuple[Link, ...]]:
    """Whoever says "I" appears as SPEAKER."""
    text = text.replace("’", "'").rpartition("” → ")[2]
    lowered = text.lower()
    entities: dict[str, Entity] = {}
    links: dict[Link, None] = {}
    rules = [rule for cues, rules in _rules().items() if any(cue in lowered for cue in cues) for rule in rules]
    for rule in () if rules and _LIMITED.search(text) else rules:
        for match in regex.finditer(rule.pattern, text, regex.I):
            if _STARTED_AT.search(match[0]) and not _OF_WORK.search(text):
                continue
            found = match.groupdict()
            subject, target = found.get("subject") or SPEAKER, found.get("object") or SPEAKER
            role = (found.get("role") or "").lower()
            links[Link(subject, rule.predicate.format(role=role), target)] = None
            entities.setdefault(name_key(subject), Entity(subject, rule.subject_type))
            entities.setdefault(name_key(target), Entity(target, rule.object_type))
    if any(cue in lowered for cue in ("goes by", "aka ", "a.k.a", "known as", "short for")):
        for match in _alias_pattern().finditer(text):
            known = entities.get(name_key(match["name"]), Entity(match["name"], "other"))
            entities[name_key(known.name)] = known._replace(aliases=(match["alias"],))
    return tuple(entities.values()), tuple(links)
