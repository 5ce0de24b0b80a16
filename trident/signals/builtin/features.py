"""What the heads see of a statement. Training and classifying both go through here."""

import re
from collections.abc import Iterator
from itertools import pairwise

from trident.signals.builtin.lexicon import CUE_MARK, cues_in, word_classes
from trident.signals.builtin.sentences import UNSPACED, is_question
from trident.signals.builtin.statements import Statement, opens_with_denial
from trident.signals.dueness import with_plain_causes
from trident.signals.tense import speaks_of_the_past

_TOKEN = re.compile(rf"[{UNSPACED}]|`[^`]{{1,80}}`|[^\W{UNSPACED}]+(?:['./:_@-][^\W{UNSPACED}]+)*|[?？,:$€£%\"*]")
_SHAPES = re.compile(
    r"(?P<ordinal>\d+(?:st|nd|rd|th))|(?P<clock>\d+(?::\d\d)?[ap]m|\d+:\d\d)|(?P<year>(?:19|20)\d\d)"
    r"|(?P<number>\d[\d.]*k?)|(?P<identifier>`.*|.*\w[./_]\w.*|[a-z]+[A-Z].*)|(?P<capitals>[A-Z]{2,5})"
)
_CAPTION = re.compile(r"\[[^\[\]]+\]")
_STEM_CHARS = 5
_PREVIOUS_TOKENS = 40
_DENYING = {"<negation>", "<erring>", "nope", "nah", "though"}
_DISPUTING = _DENYING | {
    "!said before",
    "!contrast",
    "!changed",
    "stop",
    "quit",
    "but",
    "only",
    "old",
    "不",
    "错",
    "違",
}
_TERSE_TOKENS = 10
_AGREES = re.compile(r"(?:yes|yeah|yep|right|correct|exactly|indeed)[,.!]", re.IGNORECASE)
_DUE = re.compile(r"\b(?:due|deadline)\b", re.IGNORECASE)
_VALUES = {"<day>", "<month>", "<number>", "<ordinal>", "<clock>", "<count>", "<name>"}
_PERSONS = {"your", "you", "you're", "i", "i've", "i'll"}


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text.replace("’", "'"))


def word_features(statement: Statement) -> set[str]:
    tokens = tokens_of(with_plain_causes(statement.sentence))
    words = [token.lower().replace("'", "") for token in tokens]
    classes = [_class_of(token, first=n == 0) or words[n] for n, token in enumerate(tokens)]
    features = {*words, *classes, *_pairs(words), *_pairs(classes), *cues_in(words)}
    features.update(f"{word[:_STEM_CHARS]}~" for word in words if len(word) >= _STEM_CHARS)
    features.update(map(" ".join, zip(["^", *classes], classes, classes[1:], strict=False)))
    marks = sorted({name for name in classes if name.startswith("<")})
    features.update(f"{first}&{second}" for n, first in enumerate(marks) for second in marks[:n])
    features.update(f"^{word}&{mark}" for word in classes[:1] for mark in marks)
    features.add(f"#length {len(words).bit_length()}")
    if _CAPTION.fullmatch(statement.sentence):
        features.add(f"{CUE_MARK}caption")
    if statement.role == "assistant":
        # The same words mean something else from the assistant: "I prefer brevity" is its persona.
        return {"#assistant", *(f"{feature}|a" for feature in features)}
    return features | set(_context_features(statement, words, classes))


def disputes(statement: Statement, features: set[str], follows_own: bool) -> bool:
    """Whether anything in a statement's form takes issue with what was said."""
    sentence = statement.sentence
    if not _DISPUTING.isdisjoint(features):
        return True
    if not statement.previous or len(tokens_of(sentence)) > _TERSE_TOKENS:
        return False
    # A terse reply may put the other side right with no word for it. Agreeing does not, nor meeting a deadline.
    meets_it = _DUE.search(statement.previous) and speaks_of_the_past(sentence) and _VALUES.isdisjoint(features)
    return opens_with_denial(sentence) or not (follows_own or meets_it or _AGREES.match(sentence))


def _class_of(token: str, first: bool) -> str:
    if known := word_classes().get(token.lower().removesuffix("'s")):
        return known
    if shape := _SHAPES.fullmatch(token):
        return f"<{shape.lastgroup}>"
    return "<name>" if not first and token[0].isupper() and token.partition("'")[0] != "I" else ""


def _pairs(words: list[str]) -> Iterator[str]:
    return map(" ".join, pairwise(["^", *words, "$"]))


def _context_features(statement: Statement, words: list[str], classes: list[str]) -> Iterator[str]:
    if statement.after_denial:
        yield from ("#after denial", "^ no", "no ,", "<erring>")
    if is_question(statement.answers):
        asked = [token.lower() for token in tokens_of(statement.answers)]
        yield "#answer"
        yield from (f"q|{word_classes().get(word, word)}" for word in asked)
        yield "q|^" + " ".join(asked[:2])
    if statement.previous:
        denies = statement.after_denial or not _DENYING.isdisjoint(classes)
        yield from _reply_features(statement.previous, {*words, *classes}, denies)


def _reply_features(previous: str, said: set[str], denies: bool) -> Iterator[str]:
    """A correction takes up a claim about the user's world; a nitpick takes up a report on the task in hand."""
    tokens = tokens_of(previous)[-_PREVIOUS_TOKENS:]
    words = {token.lower() for token in tokens}
    classes = {_class_of(token, first=n == 0) for n, token in enumerate(tokens)} - {""}
    about = classes | words.intersection(_PERSONS)
    yield from (f"p|{mark}" for mark in about.intersection(_PERSONS))
    yield from (f"both|{mark}" for mark in classes & said)
    if any(len(word) > 3 for word in words & said):
        yield from ("#echo", f"#echo, denies {denies}")
    if denies:
        yield from (f"denies|{mark}" for mark in about)
