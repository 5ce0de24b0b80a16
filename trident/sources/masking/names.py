"""What names a credential: DB_PASSWORD_PROD, apiKey and Пароль do, and max_tokens, sort_key and compass do not."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from heapq import merge
from typing import NamedTuple

MAX_NAME = 64


class Kind(Enum):
    PASSWORD = "even a plain word can be one"
    KEY = "issued by a machine"
    DOUBTFUL = "the word has other senses, so the value must look like a secret"


class Name(NamedTuple):
    start: int
    end: int
    text: str
    kind: Kind
    word: str  # the one that makes it a credential's name, in lower case

    @property
    def is_constant(self) -> bool:
        """MAILGUN_KEY is more often a credential than mailgun_key or KEY."""
        return self.text.isupper() and "_" in self.text


_FOREIGN = ("senha", "wachtwoord", "kennwort", "contraseña", "hasło", "lösenord", "şifre", "пароль")
_UNSPACED = ("密码", "密碼", "密钥", "パスワード", "비밀번호")
_ALL_CUES = ("pass", "pw", "psk", "secret", "token", "cred", "key", "auth", "_pat", *_FOREIGN, *_UNSPACED)
_ASCII_CUES = tuple(filter(str.isascii, _ALL_CUES))

_BEFORE = re.compile(rf"[\w-]{{0,{MAX_NAME}}}")  # matched against reversed text
_AFTER = re.compile(rf"(?:\w|-(?=\w)){{0,{MAX_NAME}}}")
_EARLIER_WORD = re.compile(r"\\[nrt]|[^a-z]")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")

_PASSWORD = re.compile(
    rf".*(?:pass(?:word|wd|phrase|code|wort)|{'|'.join(_FOREIGN)})"
    r"|(?:db|ssh|user|admin|root|require|store|key)p(?:ass|wd?)"
)
SHORT_PASSWORDS = ("pass", "passe", "pw", "pwd")
_KEY = re.compile(
    r".*(?:secret|token|credentials?)|creds|authorization"
    r"|(?:api|access|secret|private|signing|licen[sc]e|master|account|encryption|auth|app|client|subscription|service"
    r"|admin|deploy|recovery|product|shared|openai|anthropic|openrouter|gemini|stripe|aws|azure)key"
)
_LOGIN = re.compile(r"db|database|mysql|pg|redis|smtp|mail|email|ftp|ssh|admin|root|user|wifi|vpn|proxy|de")
# A word before the name that gives it another sense.
_OTHER_SENSE = re.compile(
    r"max|min|num|next|page|continuation|[be]os|pad|unk|sep|cls|mask|stop|start|end|first|last|cancel|cancellation|per"
    r"|primary|foreign|sort|partition|cache|public|pub|publishable|idempotency|row|object|hash|unique|lookup|group"
    r"|storage|translation|routing|host|boarding|render|has|is|use|show|require|forgot"
)
# A word after the name that makes it a fact about the credential.
_ABOUT = re.compile(
    r"count|limit|budget|usage|size|len|length|min|max|file|path|dir|url|uri|endpoint|name|id|ids|arn|ref|type|kind"
    r"|header|prefix|field|label|env|var|ttl|timeout|expiry|expires|expiration|age|at|policy|hint|manager|enabled"
    r"|required|reset|provider|method|mode|format|index|code|algorithm|version|pattern|regex|fingerprint"
)
_VARIANT = re.compile(r"prod|production|stag(?:e|ing)|dev|test|live|local|old|new|backup|value|base|b|v|admin|root")


def names_in(text: str, lowered: str) -> Iterator[Name]:
    cues = [cue for cue in (_ASCII_CUES if lowered.isascii() else _ALL_CUES) if cue in lowered]
    end = 0
    for at, cue in merge(*(_places(lowered, cue) for cue in cues)) if cues else ():
        if at < end:
            continue
        if cue in _UNSPACED:
            yield Name(at, at + len(cue), cue, Kind.PASSWORD, cue)
            continue
        start = at - _reach(_BEFORE, text[max(at - MAX_NAME, 0) : at][::-1], 0)
        if start < at and text[start - 1 : start + 1] in (r"\n", r"\r", r"\t"):  # an escape in JSON
            start += 1
        end = _reach(_AFTER, text, at)
        if meaning := _meaning(text[start:end], _word_before(lowered, start)):
            yield Name(start, end, text[start:end], *meaning)


def is_variable(value: str) -> bool:
    """A value that itself names a credential, as in `password=user_password` or `token: session.accessToken`."""
    parts = _PARTS.findall(value) if re.fullmatch(r"[A-Za-z_.?-]+", value) else []
    return len(parts) > 1 and parts[0] not in ("my", "super", "test") and _kind(parts[-1].lower(), "") is not None


def _places(lowered: str, cue: str) -> Iterator[tuple[int, str]]:
    at = lowered.find(cue)
    while at >= 0:
        yield at, cue
        at = lowered.find(cue, at + len(cue))


def _reach(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _word_before(lowered: str, start: int) -> str:
    if lowered[start - 1 : start] not in (" ", "."):
        return ""
    return _EARLIER_WORD.split(lowered[max(start - 16, 0) : start - 1])[-1]


@lru_cache(maxsize=4096)
def _meaning(name: str, word_before: str) -> tuple[Kind, str] | None:
    words = [part.lower() for part in _PARTS.findall(name)]
    for index in reversed(range(len(words))):
        word, after = words[index], words[index + 1 :]
        before = words[index - 1] if index else word_before
        if not (kind := _kind(word, before)):
            continue
        if after and _ABOUT.fullmatch(after[-1]):
            return None
        if _OTHER_SENSE.fullmatch(before) and kind is not Kind.PASSWORD and (index or word in ("key", "pass")):
            return None
        if not all(map(_VARIANT.fullmatch, after)):
            return Kind.DOUBTFUL, word
        return (Kind.PASSWORD if word in SHORT_PASSWORDS and index and name.isupper() else kind), word
    return None


def _kind(word: str, before: str) -> Kind | None:
    if _PASSWORD.fullmatch(word) or (word in SHORT_PASSWORDS and _LOGIN.fullmatch(before)):
        return Kind.PASSWORD
    if _KEY.fullmatch(before + word if word == "key" else word):
        return Kind.KEY
    return Kind.DOUBTFUL if word in (*SHORT_PASSWORDS, "passwords", "psk", "key", "keys", "auth", "pat") else None
