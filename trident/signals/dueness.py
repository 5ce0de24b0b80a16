"""Finds the parts of an English statement in which nothing falls due: causes, and what is done or cancelled."""

import re

_SCHEDULED = (
    "be|arrive|start|begin|end|finish|expire|renew|leave|depart|land|return|come|go|open|close|launch|ship|meet|pay"
    "|give|take|have|get|move|visit|appear|speak|retire|submit|deliver"
)
_MISHAP = r"delay|outage|error|failure|crash|problem|issue|absence|closure|cancellation|change|drop|rise|this|that"
_THEN_WHEN = r"[^,;.]{1,40}? (?:on|by|before|next|this|today|tonight|tomorrow|\w+day)\b"
# Something is due to a person or due to happen. Any other "due to" gives a cause.
_DUE_TO = re.compile(
    rf"""\b(?:{_MISHAP})s?\ (?:is|are)\ due\ to\b
    | (?P<owed>\bdue\ to\ (?:{_SCHEDULED})\b
      | (?<!ed\ )\bdue\ to\ (?=(?:(?-i:[A-Z])|(?:me|you|him|her|us|them)\b){_THEN_WHEN})
      | (?:\b(?:is|are|am)|['’](?:s|re|m))(?:\ (?:now|also|still))?\ due\ to\ (?!an?\ )(?={_THEN_WHEN}))
    | \bdue\ to\b""",
    re.VERBOSE | re.IGNORECASE,
)
_CAUSE = "cos of"  # as long as "due to", so that places in the text stay the same

_OFF = "cancell?ed|called off|scrapped|waived"
_DONE = "paid|settled|submitted|filed|handed in|turned in|renewed|finished|completed|delivered|returned|done"
_ADVERBS = r"(?: (?:already|just|finally|now|all|since))*"
_DID = rf"{_ADVERBS} (?:{_OFF}|{_DONE}|(?:sent|did|handed|turned)(?= (?:it|them|that)\b))\b"
# Paying the deposit for a trip leaves the trip ahead, and paying half leaves the rest.
_IN_PART = r"\b(?:for (?:the|my|our|an?)|of|to|with|about|half|part|some|most|that (?:is|starts|ends)|which)\b"
_CLOSED = re.compile(
    rf"(?:\b(?:I|we)(?:['’]ve| have)?{_DID}|^{_DID}(?= (?:the|my|our|it|them|in|on|today|yesterday)\b|\W*$))"
    rf"(?!.*{_IN_PART})"
    rf"|(?:\b(?:is|are|was|were|got|been)|['’]s){_ADVERBS} (?:{_OFF})\b"
    rf"|(?:\b(?:was|were|got|ha(?:s|ve){_ADVERBS} been)|['’]s been){_ADVERBS} (?:{_DONE})\b(?! in part)"
    rf"|(?:\b(?:is|are)|['’]s){_ADVERBS} (?:{_DONE})(?: (?:now|already|in full))?\W*$"
    rf"|\b(?:is|are|was|were)(?: \w+ly)? {_CAUSE}\b",
    re.IGNORECASE,
)
_NOT_YET = re.compile(
    r"\b(?:once|when|sure|check|confirm|ensure|remind|should|must|would|not|no|never)\b", re.IGNORECASE
)
_ON_CONDITION = re.compile(r"\b(?:if|unless|until|whether)\b", re.IGNORECASE)
_REFERS_BACK = re.compile(
    rf"{_ADVERBS} (?:it|that|they|which|is|was|has|got)\b"
    rf"|(?: (?:I|we)(?:['’]ve| have)?)?{_DID}"
    r"(?: (?:it|that|them|now|already|today|yesterday|in full|on)\b|\W*$)",
    re.IGNORECASE,
)
# Not at the commas of "Friday, 3 April" or "April 3, 2027".
_CLAUSE_END = re.compile(
    r"([;:.!?]|,(?! \d{4}\b)(?!(?<=day,) (?:the )?(?:\d|[A-Z][a-z]+ \d))| [—–-]| and| but| so)(?= )"
)


def with_plain_causes(text: str) -> str:
    """The text with no "due" in "cancelled due to rain"."""
    return _DUE_TO.sub(lambda found: found[0] if found["owed"] else found[0][: -len(_CAUSE)] + _CAUSE, text)


def still_open(text: str) -> str:
    """The text with blanks for each clause whose matter is over, and for the one before it if it refers to that."""
    parts = _CLAUSE_END.split(f" {with_plain_causes(text)}")
    for place in range(0, len(parts), 2):
        clause = parts[place]
        closed = _CLOSED.search(clause)
        if closed and not _NOT_YET.search(clause, 0, closed.start()) and not _ON_CONDITION.search(clause):
            parts[place] = " " * len(clause)
            if _REFERS_BACK.match(clause):
                before = next((n for n in range(place - 2, -1, -2) if parts[n]), place)
                parts[before] = " " * len(parts[before])
    return "".join(parts)[1:]
