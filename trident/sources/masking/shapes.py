"""Secrets that show by their own form, or by their place in a URL, a header or a command."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from trident.sources.masking.values import Span, is_stand_in, looks_chosen, looks_generated

# The start of a word, also after an escaped line break in JSON.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_TOKEN_SHAPES = {
    "sk-": r"sk-(?=[\w-]{0,60}[0-9A-Z])[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter
    "k_live_": r"[sr]k_live_\w{10,}",  # Stripe
    "k_test_": r"[sr]k_test_\w{10,}",
    "whsec_": r"whsec_[\w+/=]{20,}",
    **{prefix: prefix + r"[A-Za-z0-9]{20,}" for prefix in ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "hf_", "npm_")},
    **{prefix: prefix + r"[A-Za-z0-9]{30,}" for prefix in ("gsk_", "xai-", "pplx-", "r8_", "shpat_", "ntn_")},
    **{prefix: prefix + r"[\w-]{20,}" for prefix in ("github_pat_", "glpat-", "dop_v1_", "lin_api_", "tvly-")},
    "pypi-age": r"pypi-AgE[\w-]{30,}",
    "xox": r"xox[a-z]-[\w-]{10,}",  # Slack
    "xapp-": r"xapp-\d-[\w-]{10,}",
    "akia": r"AKIA[A-Z0-9]{16}\b",  # AWS
    "asia": r"ASIA[A-Z0-9]{16}\b",
    "aiza": r"AIza[\w-]{30,}",  # Google
    "ya29.": r"ya29\.[\w.-]{20,}",
    "gocspx-": r"GOCSPX-[\w-]{20,}",
    "sg.": r"SG\.[\w-]{16,32}\.[\w-]{30,}",  # SendGrid
    "eyj": r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",  # JSON Web Tokens
    ":aa": r"(?:bot)?\d{8,10}:AA[\w-]{30,}",  # Telegram bots
    "age-secret-key-": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
}
_ARGUMENT = r"""(?P<quote>\\?["'])?(?P<secret>(?(quote)[^\n"'\\]{1,200}+|(?!-)(?:(?!\\[nr"])[^\s"'`])++))"""
# Programs that take a password after a flag which means something else to others, as -p does to ssh and mkdir.
_COMMANDS = {
    "mysql": r"mysql(?:dump|admin)?@ -p",
    "mariadb": r"mariadb(?:-dump)?@ -p",
    " login ": r"(?:docker|podman|helm registry|az|oc|cf) login@ -p[ =]?",
    "sshpass": r"sshpass -p ?",
    "redis-cli": r"redis-cli@ -a ",
    "mongo": r"mongo(?:sh|dump|restore)?@ -p ",
    "sqlcmd": r"sqlcmd@ -P ?",
    "zip ": r"zip@ -P ",
}
_USER_AND_PASSWORD = r"(?:(?::| is| are) [\w.@-]{1,60}+(?: / |[/:])| [\w.@-]{1,60}+ / )(?P<secret>[^\s\"\\/]{6,}+)(?!/)"
_TWO_ARGUMENTS = r"""(?: ?= ?)?\(\\?["'][\w.@-]{1,60}+\\?["'], ?\\?["'](?P<secret>[^\s"'\\]{4,200}+)"""
_OTHER_ARGUMENTS = r"(?: [^\s|;&]{1,100}+){0,12}?"


class Shape(NamedTuple):
    cue: str
    pattern: re.Pattern[str]
    is_secret: Callable[[str], bool] = bool

    def secrets(self, text: str) -> Iterator[Span]:
        for match in self.pattern.finditer(text):
            value = match["secret"].rstrip(".,;)'")  # the sentence's own punctuation is no part of the secret
            if value and not is_stand_in(value) and self.is_secret(value):
                yield match.start("secret"), match.start("secret") + len(value)


def shapes_in(lowered: str) -> list[Shape]:
    return [shape for cue, shape in _BY_CUE if cue in lowered]


def _shape(cue: str, pattern: str, *check: Callable[[str], bool]) -> Shape:
    return Shape(cue, re.compile(pattern, re.IGNORECASE), *check)


_SHAPES = [
    _shape(
        "private key",
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?:(?!-----)[\s\S])*+-----END [A-Z ]{0,50}-----"  # or, where it was cut short, what looks like its lines
        r"|(?:(?:\s|\\+[nr])*+(?:\d++[→\t])?(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+|[A-Za-z0-9+/=]{16,}+"
        r"))*+))",
    ),
    *(Shape(cue, re.compile(f"{_START}(?P<secret>{shape})")) for cue, shape in _TOKEN_SHAPES.items()),
    *(Shape(cue, re.compile(command.replace("@", _OTHER_ARGUMENTS) + _ARGUMENT)) for cue, command in _COMMANDS.items()),
    _shape("://", r"://[^\s/:\"]{0,200}+:(?!\d{1,5}[/?,])(?P<secret>[^\s/\"]{1,300})@"),
    # With a slash in the password, only its look tells it from a port and a path: localhost:3000/@ana.
    _shape("://", r"://[\w.%+-]{0,200}+:(?!\d{1,5}/)(?P<secret>[^\s\"@]{1,300}+)(?<!/)@[\w\[]", looks_chosen),
    _shape("://", r"(?<!http)(?<!https)://[\w.-]{1,200}+:(?P<secret>\d{1,5}/[^\s\"@]{1,300}+)@\w", looks_generated),
    _shape("://", r"https?://(?P<secret>[\w-]{10,300}+)@", looks_generated),
    _shape("-stdin", r"echo (?:-n )?\\?[\"']?(?P<secret>[^\s\"'\\]{1,300}+)\\?[\"']? ?\|[^\n|]{1,200}--password-stdin"),
    _shape("hooks", r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,})"),
    _shape("sig", r"[?&](?:sig|(?:x-amz-|x-goog-)?signature)=(?P<secret>[\w%+/=-]{10,}+)", looks_generated),
    _shape(
        "authorization",
        r"authorization\\?[\"']?\]?[ \t]{0,4}[:=,][ \t]{0,4}\\?[\"']?(?:bearer|basic|token|bot|api-?key) {1,4}"
        r"(?P<secret>[\w.~+/=-]{8,})",
    ),
    _shape("bearer ", r"bearer (?P<secret>[\w.~+/=-]{10,})", looks_chosen),
    _shape("cookie", r"(?:sess(?:ion)?(?:_?id)?|sid|jwt)=(?P<secret>[\w%.+/=:-]{10,}+)", looks_generated),
    _shape("curl ", r" (?:-u|--user)[ =][\"']?[\w.@-]{1,100}+:(?P<secret>[^\s\"']+)"),
    _shape("identified ", r"identified (?:with \w{1,40} )?by \\?['\"](?P<secret>[^\n'\"\\]{1,200}+)"),
    *(
        _shape(cue, name + _USER_AND_PASSWORD, looks_chosen)
        for cue, name in (("login", "login"), ("cred", "cred(?:ential)?s"))
    ),
    *(_shape(cue, cue + _TWO_ARGUMENTS, looks_chosen) for cue in ("login", "auth", "credential")),
    _shape("securestring", rf"ConvertTo-SecureString (?:-String )?{_ARGUMENT}"),
    _shape("pin", r"\bpin(?: code| number)?(?: is|:) (?P<secret>\d{4,8})\b"),
    *(
        _shape(cue, rf"{cue}(?: is:?|[:=])\s{{0,2}}\\?[\"']?(?P<secret>[a-z]{{3,8}}(?: [a-z]{{3,8}}){{11,23}})\b")
        for cue in ("seed phrase", "recovery phrase", "mnemonic")
    ),
]
_BY_CUE = [(shape.cue, shape) for shape in _SHAPES]
