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
_FENCES = ("```", "~~~")
_BULLET = re.compile(r"[\s\ufeff]*(?:(?:[-*•+]|\d{1,2}[.)])\s+(?:\[[ xX]\]\s+)?)?")
_NOT_PROSE = re.compile(
    r"""\#{1,6}\s | [>|{}<] | \$\s | @@ | // | /\* | [-=_*]{3} | \*\*[^*]{1,60}\*\*:?\s*$  # heading, quote, table, code
    | \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d | \[?\d\d:\d\d:\d\d | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b
    | at\s\S+\s\( | File\s" | Traceback\s | [\w.]{0,60}(?:Error|Exception): | "[\w-]{1,60}":""",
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


def sentence_spans(text: str) -> Iterator[Span]:
    """Code, logs, headings, tables, quotations and text handed over to be worked on are left out."""
    return islice(_own_sentences(text), MAX_SENTENCES)


def _own_sentences(text: str) -> Iterator[Span]:
    handed_over = _HANDS_OVER_TEXT.search(text, 0, 400)
    own_words = text[: handed_over.end()] if handed_over else text
    for line_start, line_end in _prose_lines(own_words):
        for start, end in _split(own_words, line_start, line_end):
            sentence = text[start:end]
            if len(sentence) <= MAX_SENTENCE_CHARS and _reads_as_prose(sentence):
                yield end - len(sentence.lstrip()), start + len(sentence.rstrip().rstrip(",").rstrip())


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？"))


def _prose_lines(text: str) -> Iterator[Span]:
    fenced = False
    for line in _LINE.finditer(text):
        bullet = _BULLET.match(text, *line.span())
        start = bullet.end() if bullet else line.start()
        if text.startswith(_FENCES, start):
            fenced ^= line[0].count(text[start : start + 3]) == 1
        elif not fenced and not _NOT_PROSE.match(text, start, line.end()):
            yield start, line.end()


def _split(text: str, start: int, end: int) -> Iterator[Span]:
    for stop in _END.finditer(text, start, end):
        if not _ABBREVIATION.search(text, max(start, stop.end() - 9), stop.end()):
            yield start, stop.end()
            start = stop.end()
    yield start, end


def _reads_as_prose(sentence: str) -> bool:
    return any(map(str.isalnum, sentence)) and len(_CODE_MARK.findall(sentence)) <= 1 + len(sentence) // 16
