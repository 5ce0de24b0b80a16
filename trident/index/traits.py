"""What kind of thing a passage says, whatever the query."""

import math
import re

from trident.dates import MONTHS, WEEKDAYS

TRAITS = ("asks", "tells_time", "names", "numbers")

_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|lately|since|years|months|weeks|20\d\d"
    r"|(?:last|next|this|past|other) (?:\w+ )?"
    r"(?:night|day|week|weekend|month|year|spring|summer|autumn|fall|winter|mon|tues?|wed|thu|fri|sat|sun)s?"
    rf"|{'|'.join(WEEKDAYS)}|{'|'.join(month for month in MONTHS if month != 'may')})\b"
    r"|[昨今明去来][天日年]|[上下先来][周週]|\d[月日号]",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[a-z] )[\"']?[A-Z][a-z]")
_NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice)\b", re.IGNORECASE)


def traits_of(text: str) -> list[float]:
    """One value for each of TRAITS, between 0 and 1."""
    return [
        float("?" in text or "？" in text),
        float(bool(_TIME.search(text))),
        min(math.log1p(len(_NAME.findall(text))) / 2, 1),
        float(bool(_NUMBER.search(text))),
    ]
