"""Finds the sentences of a message that its speaker wrote as prose."""

import re
from collections.abc import Iterator
from itertools import islice

Span = tuple[int, int]

# A longer run without a full stop is data, and no memory is that long.
MAX_SENTENCE_CHARS = 600
# More is a pasted book, which search covers. Each sentence costs the classifier time and memory.
MAX_SENTENCES = 5000
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese

_LINE = re.compile(r"[^\r\n]+")
_BLANK_LINE = re.compile(r"\r?\n[ \t]*\r?\n")
_FENCES = ("```", "~~~")
_BULLET = re.compile(r"[\s\ufeff]*(?:(?:[-*•+]|\d{1,2}[.)])\s+(?:\[[ xX]\]\s+)?)?")
_NOT_PROSE = re.compile(
    r"""\#{1,6}\s | [>|{}<] | \$\s | @@ | // | /\* | [-=_*]{3} | \*\*[^*]{1,60}\*\*:?\s*$  # heading, quote, table, code
    | \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d | \[?\d\d:\d\d:\d\d | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b
    | at\s\S+\s\( | File\s" | Traceback\s | [\w.]{0,60}(?:Error|Exception|\wWarning): | "[\w-]{1,60}":""",
    re.VERBOSE,
)
_CODE_MARK = re.compile(r"[{}\[\]=<>|\\_;]|\(\)|\s--?[a-z]")
_END = re.compile(
    r"""(?<![.!?…])[.!?…]+["'”’)*]*(?=\s|$) | [。！？]+[」”]?
    | ,(?=\s(?:so\s|and\s|but\s)?(?:(?:can|could|would|will)\s(?:you|u)|what|which|how|any)\s[^.!?]{1,200}\?)""",
    re.VERBOSE,
)
_ABBREVIATION = re.compile(
    r"(?:\b(?i:mrs?|ms|dr|prof|st|sra?|vs|approx|e\.g|i\.e|jan|feb|aug|sept?|oct|nov|dec)|\b[A-Z]|\b[ap]\.m"
    r"|\b(?:am|der|den|zum|vom) \d\d?)\.$"
)
_HANDS_OVER_TEXT = re.compile(
    r"""\b(?:translate|proofread|summari[sz]e|rewrite|rephrase|reword|(?:fix|check)\sthe\s(?:grammar|spelling)
    |(?:reply|respond)\sto\sth(?:is|e)|(?:he|she|they)\s(?:wrote|sent)|forwarded\smessage
    |(?:this|following|(?:here['’]?s|here\sis|read|got)\s(?:the|an?))
    \s(?:e-?mail|article|letter|review|post|passage|essay|story|text|transcript))\b
    [^:.\n]{0,60}[:?]\s*?(?:\n|(?<=:)\s)""",
    re.VERBOSE | re.IGNORECASE,
)

# What follows is for somebody else's eyes: "Draft an email to Ana. Say: …".
_DICTATES = re.compile(
    r"""(?:^|[.!?,]\s+|\byou\s|\bplease\s|\bhelp\sme\s)
    (?:(?:draft|write|compose|send)\s(?:\w+\s){0,4}?(?:e-?mail|message|letter|note|text|reply|post|card|review|dm)
    |(?:e-?mail|text|message)(?=\s(?:my|our|the|him|her|them|(?-i:[A-Z])))|(?:reply|write)\sto)\b
    (?:[^.!?\n]{0,80}?(?::(?=\s)|\b(?:saying|that\s(?:says|(?:I|we)(?!\s(?:can|could)))|(?:to|and)\s(?:say|tell)|telling)\b)
    |[^\n]{0,160}?[.!?\n]\s*(?:just\s|please\s)?(?:say|mention|explain|(?:tell|let)\s(?!me\b)\w+|it\sshould\ssay)\b)""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_STANDING = re.compile(r"\b(?:when|whenever|if|always|never|time|from now on)\b[^.!?\n]*$", re.IGNORECASE)
_ANNOUNCES_OUTPUT = re.compile(
    r"(?:(?:^|\b(?:here['’]?s|here (?:is|are)|this|following|got|get|getting)\b[^:.]{0,20}?\b)"
    r"(?:errors?|output|logs?|(?:stack ?)?trace(?:back)?|warnings?|exception)"
    r"|\b(?:it (?:says|prints)|(?:fails|failed|crashes) with|I (?:get|got) this))\b[^:.]{0,30}:\s*$",
    re.IGNORECASE,
)
_LOG_LABEL = re.compile(
    r"(?:\w+ )?(?:warn(?:ing)?|error|fatal|hint|notice|caution|deprecated|(?-i:note|help))[:!]", re.I
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")


def sentence_spans(text: str) -> Iterator[Span]:
    """Code, logs, headings, tables, quotations and text that is handed over or dictated are left out."""
    return islice(_own_sentences(text), MAX_SENTENCES)


def _own_sentences(text: str) -> Iterator[Span]:
    handed_over = _HANDS_OVER_TEXT.search(text, 0, 400) or _dictation(text)
    own_words = text[: handed_over.end()] if handed_over else text
    for line_start, line_end in _prose_lines(own_words):
        for start, end in _split(own_words, line_start, line_end):
            sentence = text[start:end]
            if len(sentence) <= MAX_SENTENCE_CHARS and _reads_as_prose(sentence):
                yield end - len(sentence.lstrip()), start + len(sentence.rstrip().rstrip(",").rstrip())


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？"))


def _dictation(text: str) -> re.Match[str] | None:
    """Not in a rule, such as "Whenever you write an email, …"."""
    found = _DICTATES.search(text, 0, 400)
    return None if found and _STANDING.search(text, 0, found.start()) else found


def _prose_lines(text: str) -> Iterator[Span]:
    """Announced output runs to a blank line or a fence. Beyond that, its lines are known by their labels."""
    fenced = announced = after_output = False
    for line in _LINE.finditer(text):
        bullet = _BULLET.match(text, *line.span())
        start = bullet.end() if bullet else line.start()
        is_output = announced or (after_output and _LOG_LABEL.match(text, start))
        if text.startswith(_FENCES, start):
            fenced ^= line[0].count(text[start : start + 3]) == 1
            announced, after_output = False, True
        elif fenced or _NOT_PROSE.match(text, start, line.end()) or (is_output and not _FIRST_PERSON.search(line[0])):
            after_output = True
        elif start < line.end():
            yield start, line.end()
            announced, after_output = bool(_ANNOUNCES_OUTPUT.search(line[0])) and not _STANDING.search(line[0]), False
        if after_output and _BLANK_LINE.match(text, line.end()):
            announced = False


def _split(text: str, start: int, end: int) -> Iterator[Span]:
    for stop in _END.finditer(text, start, end):
        if not _ABBREVIATION.search(text, max(start, stop.end() - 9), stop.end()):
            yield start, stop.end()
            start = stop.end()
    yield start, end


def _reads_as_prose(sentence: str) -> bool:
    return any(map(str.isalnum, sentence)) and len(_CODE_MARK.findall(sentence)) <= 1 + len(sentence) // 16
