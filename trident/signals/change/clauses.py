"""Finds the short clauses in which chat reports a change, among its reasons and asides."""

import re
from functools import lru_cache

from trident.signals.change.claims import MAX_CLAIMS, tidied

_BREAK = re.compile(
    r"(?:[,;:!…]|(?<![A-Z][a-z])(?<!\b[A-Z])\.)+(?: |$)| [—–-] "
    r"| (?:so|because|since|after(?! all\b(?! the)| \d)|now that|to (?:save|keep|avoid|make|get))\b ?"
    r"| and (?=(?:I|we|now|use|got|bought|went|put|picked|signed|\w+ed)\b)",
    re.IGNORECASE,
)
# "Rent went up, it's 1520" is one clause.
_GOES_ON = re.compile(r"(?:it(?:'?s| is| will be|'ll be)|to|now(?= \W?\d)|not)\b|\W?\d", re.IGNORECASE)
_WHEN_IT_CHANGED = re.compile(
    r"(?<!\bto)(?<!\bis)(?<!\bdue) (?:(?:as of|starting|effective|from(?= (?:this|next|today|here)\b)) .*"
    r"|(?:yesterday|today|this morning|overnight|over the weekend|last \w+|for good|permanently|in the end|at last)"
    r"\b(?: \([^)]*\))?+(?! (?:is|are|was|were|has|had|got)\b))",  # before its verb, it says which one is meant
    re.IGNORECASE,
)
_DOES_NOT_LAST = re.compile(
    r"\b(?:(?:just|only) (?:for|this|today|tonight|tomorrow)|this (?:week|once|one)|for (?:a|one|the|two|three) "
    r"(?:day|week|weekend|month|while|bit|evening|summer)s?|until|till|nearly|almost|apparently|kidding|but|though|then"
    r"|again|by (?:mistake|accident)|(?:years?|months) ago|back (?:when|in)|asked|asking|wants?|offered|suggested"
    r"|proposed|same as ever|still|only \w+ of)\b",
    re.IGNORECASE,
)


@lru_cache(16_384)
def clauses_of(text: str) -> tuple[str, ...]:
    """There are none if the text says that the change is brief, undone, long past or only wished for."""
    said = tidied(text)
    if _DOES_NOT_LAST.search(said):
        return ()
    clauses: list[str] = []
    for part in filter(None, map(str.strip, _BREAK.split(said, MAX_CLAIMS))):
        if clauses and _GOES_ON.match(part):
            part = f"{clauses.pop()}, {part}"
        clauses.append(_WHEN_IT_CHANGED.sub("", part))
    return tuple(clauses)
