"""Splits a statement into the claims that it makes, so that one can go out of date without the others."""

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

MAX_CHARS = 2000
MAX_CLAIMS = 8

REASON = re.compile(r",? (?:because|so that)\b[^.;]*", re.IGNORECASE)
_VERB = (
    r"(?:is|are|am|was|has|have|does|do|don't|(?:live|work|own|lead|like|love|hate|prefer|use|run|drive|speak|want"
    r"|maintain|handle|report|play|teache?|cost|listen)s?)\b"
)
_SUBJECT = rf"(?:(?:I|we|he|she|it|they)\b|(?:[\w-]+ ){{1,3}}(?:now |also )?{_VERB}|now\b)"
_BREAK = re.compile(
    rf"[;!。；] ?|(?<![A-Z][a-z])(?<!\b[A-Z])\. | [—–-] |: |，|,? (?:but|so) |, and "
    rf"|, (?!which|who|not|and\b)(?={_SUBJECT})"
    rf"| and (?={_SUBJECT}|{_VERB}|(?:no|never|always)\b|\w+ (?:on|at) \d)"
)
_OPENING = re.compile(rf"(?P<subject>(?:[\w'-]+ ){{1,3}}?)(?P<verb>{_VERB})")
_PERSON = re.compile(r"s?he(?:'s| is)?\b", re.IGNORECASE)
_DEPENDS = re.compile(r"(?:it|its|they|that|this|which|there|[\w ]{1,30} (?:was|were) too)\b", re.IGNORECASE)
_DETAIL = re.compile(r", (?=(?:at|in|on|with|an?|the|which|where|who|please|by|as|from|near|since)\b)")
_COMPANION = re.compile(r"\b(?:my|our) ([a-z]+) ([A-Z]\w+)\b(?!')")


class Claim(NamedTuple):
    text: str
    core: str  # without a closing detail, such as ", at noon"
    depends: bool = False  # on the claim before it, with which it stands or falls


def tidied(text: str) -> str:
    """As much of it as is compared, with one kind of apostrophe and of space."""
    return " ".join(text[:MAX_CHARS].replace("’", "'").split())


@lru_cache(16_384)
def claims_of(text: str) -> tuple[Claim, ...]:
    """A claim that leaves out its subject gets that of the first."""
    parts = _parts(text[:MAX_CHARS].replace("’", "'"))
    opening = _OPENING.match(parts[0]) if parts else None
    claims: list[Claim] = []
    for part in parts:
        whole = _completed(part, opening) if opening and claims else part
        core = _DETAIL.split(REASON.sub("", whole), 1)[0]
        claims.append(Claim(whole, core, bool(claims and _DEPENDS.match(part))))
    return tuple(claims)


def companions_in(claim: Claim) -> list[str]:
    """Who people are outlasts a claim whose closing detail names them: "I live in Porto, with my son Tiago"."""
    return [f"My {role} is {name}" for role, name in _COMPANION.findall(claim.text.removeprefix(claim.core))]


def _parts(text: str) -> list[str]:
    breaks = [each.span() for each in _BREAK.finditer(text) if text.count("`", 0, each.start()) % 2 == 0]
    edges = [0, *chain.from_iterable(breaks[:MAX_CLAIMS]), len(text)]
    return [part for start, end in zip(edges[::2], edges[1::2], strict=True) if (part := text[start:end].strip())]


def _completed(part: str, opening: re.Match[str]) -> str:
    if re.match(_VERB, part):
        return opening["subject"] + part
    if part.startswith("no "):
        return f"{opening[0]} {part}"
    if (person := _PERSON.match(part)) and opening["subject"].lower() not in ("i ", "we "):
        return opening["subject"].rstrip() + (" is" if person[0].endswith("s") else "") + part[person.end() :]
    return part
