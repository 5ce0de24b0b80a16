"""How a value follows a credential's name, in code, in settings and in sentences.

The firmer the link and the plainer the name, the less the value has to look like a secret.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from trident.sources.masking.names import SHORT_PASSWORDS, Kind, Name, is_variable, names_in
from trident.sources.masking.values import (
    Span,
    is_code,
    is_description,
    is_hash,
    is_stand_in,
    is_word,
    looks_chosen,
    looks_generated,
)

MAX_JUDGED = 100  # of a value's characters, so that a long harmless one is not read again for each name in it

_QUOTE = r"""\\{0,3}["'`]"""  # also as JSON escapes it
_SPACE = r"(?:[^\S\r\n]|\\t)"
_GAP = rf"{_SPACE}{{0,40}}+"
_BREAK = r"(?:\r?\n|(?:\\r)?\\n)"
_CLOSE = rf"(?:{_QUOTE}\]?|\]|\*\*?)?"
_CHARACTER = r"""(?:(?!\\{1,3}[nr"]|</|[;&][A-Za-z_][\w ]{0,30}=)[^\s"`”»，。])"""
_QUOTED = re.compile(
    r"""[bfru@]?(?:(?P<quote>(?:\\?"){3}|'{3}|\\{0,3}["'`])"""
    r"""(?P<plain>(?:(?!(?P=quote))(?:\\[\\"']|[^\n])){1,4096}+)(?P=quote)"""
    r"|[“‘«„「](?P<curly>[^\n”’»“」]{1,100}+)[”’»“」])"
)
_BARE = re.compile(rf"(?:{_QUOTE}|[“‘]|\*\*(?=\w))?(?P<value>{_CHARACTER}{{1,{MAX_JUDGED}}}+)")
_REST = re.compile(f"{_CHARACTER}*+")
_LINE_END = re.compile(rf"""[.,`*'\s]{{0,4}}?(?:$|{_BREAK}|\\?")""")
_CLAUSE_END = re.compile(rf"""[.,;!?)]|{_GAP}(?:$|{_BREAK}|\\?"|[#(—–-])| (?:and|but|so|btw|by the way)\b""")
_NEXT_WORD = re.compile(r" (\w{1,30})\b")


class Value(NamedTuple):
    start: int
    end: int
    text: str
    is_quoted: bool


Judge = Callable[[str, Name, Value], Span | None]


def named_secrets(text: str, lowered: str) -> Iterator[Span]:
    covered = 0
    for name in names_in(text, lowered):
        if name.end > covered and (span := _secret_after(text, name) or _secret_before(text, name, covered)):
            covered = span[1]
            yield span


def _secret_after(text: str, name: Name) -> Span | None:
    for pattern, judge in _LINKS_OF[name.kind]:
        if (link := pattern.match(text, name.end)) and (value := _value_at(text, link.end())):
            if is_stand_in(value.text) or (name.text.lower() == "pwd" and value.text.startswith("/")):
                return None
            if span := judge(text, name, value):
                may_be_cut = not value.is_quoted and len(value.text) > MAX_JUDGED // 2
                return (span[0], _whole(text, span[1])) if may_be_cut else span
    return None


def _secret_before(text: str, name: Name, covered: int) -> Span | None:
    """As in "use … as the password"."""
    start = max(name.start - 100, covered)
    if name.kind is Kind.DOUBTFUL or not (link := _NAMED_AFTERWARDS.search(text, start, name.start)):
        return None
    words = text[start : link.start()].rsplit(maxsplit=1)
    if not words or not (_CLAUSE_END.match(text, name.end) or text.startswith(" for ", name.end)):
        return None
    word = words[-1].rstrip("\"'`\\").rpartition('"')[2].lstrip("'`")
    if is_stand_in(word) or is_code(word) or not (len(word) >= 6 and _fits(name, word)):
        return None
    at = text.rindex(word, start, link.start())
    return at, at + len(word)


def _value_at(text: str, at: int) -> Value | None:
    if quoted := _QUOTED.match(text, at):
        group = "plain" if quoted["plain"] else "curly"
        return Value(*quoted.span(group), quoted[group], True)
    if not (bare := _BARE.match(text, at)):
        return None
    start, written = bare.start("value"), bare["value"]
    if not written.endswith("...") or looks_chosen(written):
        written = written.rstrip(".,;)'")  # the sentence's own punctuation is no part of the secret
        if not re.search(r"[(\[{]", written):  # nor are the brackets of the code around it
            written = re.sub(r"[)\]}][)\]}:,;]*$", "", written)
    return Value(start, start + len(written), written.rstrip("?!:") or written, False) if written else None


def _whole(text: str, end: int) -> int:
    rest = _REST.match(text, end)
    return end + len(rest[0].rstrip(".,;)'")) if rest else end


def _fits(name: Name, value: str) -> bool:
    """Whether the value by itself looks like what the name stands for."""
    if name.kind is Kind.PASSWORD:
        return looks_chosen(value)
    if name.kind is Kind.KEY or name.is_constant:
        return len(value) >= 8 and looks_chosen(value)
    if name.word in SHORT_PASSWORDS and len(value) >= 6 and (value[0].isalpha() or name.word != "pass"):
        return looks_chosen(value)
    return _is_unmistakable(value)


def _is_unmistakable(value: str) -> bool:
    return len(value) >= 10 and looks_generated(value) and not is_hash(value) and not re.search(r"[:/].*[:/.]", value)


def _assigned(text: str, name: Name, value: Value) -> Span | None:
    sign, word = text[name.end : value.start].rstrip("\\\"'"), value.text
    if sign == "=" and name.text.isupper() and (name.kind is not Kind.DOUBTFUL or name.is_constant):
        # A shell's or a .env file's line, where nothing is code.
        is_secret = len(word) >= 4 and not (word.isdigit() and len(word) < 6 and name.kind is not Kind.PASSWORD)
    elif not value.is_quoted and (is_code(word) or is_variable(word) or word in (name.text, name.word)):
        is_secret = False
    elif name.kind is Kind.PASSWORD:
        if not (value.is_quoted or "=" in sign):
            return _told(text, name, value)
        is_secret = any(map(str.isalnum, word)) and not (" " in word and "password" in word.lower())  # a form's label
    else:
        is_secret = _fits(name, word) or (name.kind is Kind.KEY and _is_plain_key(name, sign, value))
    return (value.start, value.end) if is_secret else None


def _is_plain_key(name: Name, sign: str, value: Value) -> bool:
    """One that somebody typed, and that does not look like a key: `client_secret="swordfish"`."""
    word = value.text
    is_identifier = not value.is_quoted and re.fullmatch(r"[A-Za-z]+(?:[._][A-Za-z]+)+", word)
    if " " in word or name.word == "authorization" or is_identifier or is_variable(word):
        return False
    is_setting = sign == "=" or (name.text.isupper() and (value.is_quoted or "=" in sign))
    return len(word) >= (16 if not is_setting else 6 if word.isdigit() else 4)


def _told(text: str, name: Name, value: Value) -> Span | None:
    if name.text == "secret" and text.startswith(" to ", name.end):  # of a recipe, or of success
        return _far(text, name, value)
    if name.kind is not Kind.PASSWORD:
        return _alike(text, name, value)
    if value.is_quoted:
        return (value.start, value.end) if any(map(str.isalnum, value.text)) else None
    if is_word(value.text) and not looks_generated(value.text):
        return _plain_words(text, value)
    is_joined = len(value.text) >= 8 and re.fullmatch(r"[^\W\d]+(?:[._][^\W\d]+)+", value.text)
    return (value.start, value.end) if is_joined and not is_code(value.text) else _alike(text, name, value)


def _plain_words(text: str, value: Value) -> Span | None:
    """One word or a passphrase, unless the words describe the password: "is managed by", "is case sensitive"."""
    words, end = [value.text], value.start + len(value.text)
    while len(words) < 8 and not _CLAUSE_END.match(text, end) and (following := _NEXT_WORD.match(text, end)):
        if is_description(following[1]):
            if len(words) > 1 or words[0].endswith("ing") or not _AFTER_A_PASSWORD.fullmatch(following[1]):
                return None
            break
        words.append(following[1])
        end = following.end()
    if len(value.text) < 3 or (is_description(words[0]) and not (words[0] == "correct" and len(words) > 2)):
        return None
    return value.start, end


def _alike(text: str, name: Name, value: Value) -> Span | None:
    is_secret = _fits(name, value.text) and (value.is_quoted or not is_code(value.text))
    return (value.start, value.end) if is_secret else None


def _beside(text: str, name: Name, value: Value) -> Span | None:
    """With no sign between them, "password 2024" and "token 9f2c41d" are most likely prose."""
    is_setting = name.text.isupper() or not name.text.isalpha()
    if not is_setting and (
        (len(value.text) < 6 and value.text.isdigit()) or (name.kind is Kind.KEY and not looks_generated(value.text))
    ):
        return None
    if name.text.lower() == "pass" and not _is_unmistakable(value.text):  # the verb
        return None
    is_argument = re.search(r"\w[=:][\w{]|\*\*$|@[\w-]+\.[a-z]{2}", value.text) and not looks_generated(value.text)
    return None if is_argument else _alike(text, name, value)


def _alone_on_its_line(text: str, name: Name, value: Value) -> Span | None:
    return _beside(text, name, value) if _LINE_END.match(text, value.end) and text[value.end - 1] != ":" else None


def _far(text: str, name: Name, value: Value) -> Span | None:
    return _alike(text, name, value) if _is_unmistakable(value.text) else None


_AFTER_A_PASSWORD = re.compile(r"for|on|at|in|if|now|when|because|please|with|[iI]|you|or|ok|okay|too|there|here")
_ANY_WORD = r"[\w'’.@:/-]{0,40}[\w'’]"
_WHOSE = (
    rf"(?: \([^()\n]{{1,40}}\)| (?:for|on|to|of|at|in|from|I|we|you|für|de|del|du|do|da|для|от)"
    rf"(?: ['\"]?{_ANY_WORD}['\"]?){{1,6}}?| here| now)"
)
_CHANGED = r"(?:re)?set|changed|updated|rotated|switched|defaults"
_IS = (
    r"(?:['’]s|(?: (?:will|would|should|must|has|had|is going to|used to|now|still|\w{3,12}ly)){0,3}"
    r" (?:is|are|was|be|been|remains|stays|reads|becomes|became|ist|lautet|war|es|est|é|è|är|это))"
)
_ADVERB = r"\w{3,12}ly(?= (?!and |but |so |for |on |at |in |if ))"  # and not the password "butterfly"
_ASIDE = rf"(?:,? (?:now|still|just|also|again|always|jetzt|ahora|the following|as follows|{_ADVERB}))"
_SIGN = r"(?:=>|[:?]?=|[:：])"
_TYPE = rf"(?:\??:{_GAP}(?:[A-Za-z&_.\[\]<>|]| \| ){{1,40}}+| string|\[\])(?: {{1,40}}=(?![=>])|=(?={_QUOTE}))"
_SCHEME = r"(?:(?:bearer|basic|token|bot|api-?key|key) {1,4})?"
_NAMED_AFTERWARDS = re.compile(r" (?:is|as) (?:my|the|our|your)(?: \w{1,20}){0,2} $")
_LINKS: list[tuple[re.Pattern[str], Judge]] = [
    (re.compile(pattern, re.IGNORECASE), judge)
    for pattern, judge in (
        (rf"{_TYPE}{_GAP}", _assigned),  # api_key: str = …
        (rf"{_CLOSE}{_GAP}{_SIGN}(?:\*\*(?=\s))?{_GAP}{_SCHEME}", _assigned),
        (rf"{_CLOSE}{_GAP}(?:[=!]==?|\|\||\?\?|\)? or|\(){_GAP}(?={_QUOTE})", _alike),  # compared, or a default
        (rf"{_QUOTE},{_GAP}(?={_QUOTE}[^\n\"']{{1,4096}}+{_QUOTE} ?[),])", _beside),  # define('NAME', '…')
        (r"(?: [^<>\n]{1,80})?>(?:<!\[CDATA\[)?(?=[^<\s]{1,4096}+</)", _assigned),  # an XML element
        (r" --(?:body|value|secret-string)[ =]", _assigned),
        (r"</key>(?:\s|\\[nrt]){0,40}+<string>", _assigned),
        (rf"(?:{_QUOTE})?,?(?:\s|\\[nrt]){{0,80}}+(?:{_QUOTE})?value{_CLOSE} ?[:=] ?", _assigned),  # name, then value
        (rf"{_CLOSE}{_WHOSE}?{_IS}{_ASIDE}{{0,2}}(?: (?:{_CHANGED}) (?:to|as))?(?: ?[:,])?\s{{1,3}}", _told),
        (rf"{_CLOSE}{_WHOSE}?(?: (?:got|\w{{3,12}}ly))?(?: (?:{_CHANGED}))? to:? ", _beside),
        (rf"{_CLOSE}{_WHOSE}{_CLOSE} ?[:：=](?:\*\*)?{_GAP}", _told),  # a label
        (r"(?:是|为|為|は|는|은)[ :：]{0,2}", _alike),
        (
            rf"{_CLOSE}{_WHOSE}?(?:{_IS})?{_CLOSE} ?[:：?](?:\*\*| [|>]-?)?"
            rf"(?:{_GAP}(?:```\w{{0,10}})?{_BREAK}){{1,3}}{_GAP}",
            _alone_on_its_line,
        ),
        (rf"{_CLOSE}{_SPACE}{{1,40}}+(?:(?:->|[-–—→|]){_GAP})?", _beside),  # ENV NAME …, --token …, a table's row
    )
]
_FAR = re.compile(rf"(?:,? {_ANY_WORD}){{0,8}}?(?::| is| now|,? it['’]s) (?=\S{{10}})", re.IGNORECASE)
_LINKS_OF = {kind: _LINKS if kind is Kind.DOUBTFUL else [*_LINKS, (_FAR, _far)] for kind in Kind}
