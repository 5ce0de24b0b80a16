"""Replaces credentials in text, before it is stored or sent anywhere.

Each rule runs only if one of its cues is in the text. Every repeat is bounded or consumes what it scans,
so the time is linear.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

MASK = "[masked]"
MAX_SEARCHED_AGAIN = 500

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
_QUOTED = r"""\\?(?P<quote>["'`])(?P<quoted>(?:(?!\\?(?P=quote))[^\n]){1,4096}+)\\?(?P=quote)"""
_VALUE = rf"""(?:{_QUOTED}|\\?["'`“‘]?(?P<secret>(?:(?!\\[nr"])[^\s"`”，。])++))"""
_PASSWORD = r"pass(?:word|wd|phrase|code|wort)|contraseña|senha|mot de passe"
_SECRET_NAME = (
    rf"{_PASSWORD}|secret|token|credentials?|(?:api|access|secret|private|signing|license|master|account)[ _-]?key"
    r"|[_.-](?:key|pass|pwd|pat|auth)|secret_key_base"
)
_NAME_CUES = ("pass", "secret", "token", "credential", "key", "pwd", "_pat", "_auth", "contraseña", "senha")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*(?:[-'’][a-z]+)?")
_PLACEHOLDER = re.compile(r"\$[{(]|\$[A-Z_]+$|<[\w -]+>|\{[\w{]|\*+$|%\w+%$|~/|\./|\.\.\.|(?:true|false)$|os\.\w")
# Code that only names a secret: a variable, a call or a type.
_REFERENCE = re.compile(
    rf"{_PLACEHOLDER.pattern}|[<{{\[(=>]|(?:null|none|undefined|str|string|bool|int)$"
    r"|[A-Za-z_][\w.]*[(\[]|(?:self|this|os|process|env|config|settings|args|options)\.[\w.]+$|None$|True$|False$"
)
# Words that describe a password, where any other word would be the password.
_DESCRIPTION = re.compile(
    r"(?:a|an|the|my|your|our|his|her|their|not|no|in|on|at|for|to|too|so|very|still|also|just|only|always|never|now"
    r"|what|that|this|it|here|there|wrong|right|correct|incorrect|invalid|valid|weak|strong|long|short|empty|blank"
    r"|safe|secure|fine|ok|good|bad|same|different|set|reset|sent|kept|written|shown|hidden|lost|forgotten|stolen"
    r"|optional|missing|unknown|due|about|something|somewhere|as|and|or|is|if|when|with|from|out|under|one|being"
    r"|but|so|because|please|i|you|we|working|expiring|changing|usually|probably|really|currently|already|required"
    r"|needed|stored|saved|changed|expired|hashed|encrypted|used|leaked|masked|locked|rotated|updated|provided)",
    re.IGNORECASE,
)


class _Rule(NamedTuple):
    cues: tuple[str, ...]
    pattern: re.Pattern[str]
    is_secret: Callable[[str, re.Match[str]], bool] = lambda value, match: True


def _looks_random(value: str, match: re.Match[str]) -> bool:
    return len(value) >= 8 and " " not in value and any(map(str.isdigit, value)) and not _REFERENCE.match(value)


def _is_assigned_secret(value: str, match: re.Match[str]) -> bool:
    name = match["name"]
    if name.isupper() and match["sign"] == "=" and not _PLACEHOLDER.match(value):  # a shell's or a .env file's line
        return len(value) >= 4 and not (value.isdigit() and len(value) < 6 and "PASS" not in name)
    if _REFERENCE.match(value) and not (match["quoted"] and value[0].isalnum() and value[-1].isdigit()):
        return False
    if re.fullmatch(_PASSWORD, name, re.IGNORECASE):
        return bool(match["quoted"]) or match["sign"] == "=" or not _DESCRIPTION.fullmatch(value)
    if name[0] in "_.-" and not name.isupper():  # sort_key and session_key are seldom credentials
        return name.lower().endswith(("pass", "pwd")) and _looks_random(value, match)
    if name.isupper() and "=" in match["sign"]:
        return len(value) >= 4 and not (value.isdigit() and len(value) < 6)
    return _looks_random(value, match) or (len(value) >= 16 and " " not in value) or match["sign"] == "="


def _is_spoken_password(value: str, match: re.Match[str]) -> bool:
    if match["quoted"] or not _PLAIN_WORD.fullmatch(value):
        return any(map(str.isalnum, value))
    return match["verb"] != "to" and not _DESCRIPTION.fullmatch(value)


def _is_passphrase(value: str, match: re.Match[str]) -> bool:
    first, *others = value.split()
    may_start = not _DESCRIPTION.fullmatch(first) or (first == "correct" and len(others) > 1)
    return match["verb"] != "to" and may_start and not any(map(_DESCRIPTION.fullmatch, others))


def _rule(cues: tuple[str, ...], pattern: str, *check: Callable[[str, re.Match[str]], bool]) -> _Rule:
    return _Rule(cues, re.compile(pattern, re.IGNORECASE), *check)


_TELLS = (
    r"(?: (?:for|on|to|of|at|in)(?: [\w'’.@-]{1,40}){1,5}?| here| now)?"
    r" (?P<verb>is|was|to|ist|es|est|é)(?: now| still)?[ \t]?:?\s{1,3}"
)
_RULES = [
    _rule(
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?:(?!-----)[\s\S])*+-----END [A-Z ]{0,50}-----"  # or, where it was cut short, what looks like its lines
        r"|(?:(?:\s|\\+[nr])*+(?:\d++[→\t])?(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+|[A-Za-z0-9+/=]{16,}+"
        r"))*+))",
    ),
    *(_Rule((cue,), re.compile(f"{_START}(?P<secret>{shape})")) for cue, shape in _TOKEN_SHAPES.items()),
    _rule(("://",), r"://[^\s/:@\"]{0,200}+:(?!\d{1,5}[/?,])(?P<secret>[^\s/\"]{1,300})@"),
    _rule(("hooks",), r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,})"),
    _rule(
        ("authorization",),
        r"authorization\\?[\"']?[ \t]?[:=][ \t]?\\?[\"']?(?:bearer|basic|token|bot) (?P<secret>[\w.~+/=-]{8,})",
    ),
    _rule(("bearer ",), r"bearer (?P<secret>[\w.~+/=-]{16,})", _looks_random),
    _rule(("curl ",), r" (?:-u|--user)[ =][\"']?[\w.@-]{1,100}+:(?P<secret>[^\s\"']+)"),
    _rule(("--",), r"--(?:password|token|api-key|secret) (?P<secret>[^\s\"\\$<-][^\s\"\\]*)", _looks_random),
    _rule(
        _NAME_CUES,
        rf"(?P<name>{_SECRET_NAME})(?:\\?[\"']|\*\*)?"
        rf"(?P<sign>[ \t]{{0,20}}(?::=|=>|[:=])(?:\*\*)?[ \t]{{0,20}}){_VALUE}",
        _is_assigned_secret,
    ),
    _rule(
        ("pass",),
        rf"\b(?:{_PASSWORD}){_TELLS}(?P<secret>[a-z]{{1,30}}(?: \w{{1,30}}){{1,7}}?)(?=[.,;!\n]|$| (?:and|but|so)\b)",
        _is_passphrase,
    ),
    _rule(("pass", "contraseña", "senha"), rf"\b(?:{_PASSWORD})(?:['’]s |{_TELLS}){_VALUE}", _is_spoken_password),
    _rule(("pass",), rf"\b(?:{_PASSWORD}) {_VALUE}", _looks_random),
    _rule(
        ("token", "key", "secret"), rf"\b(?:token|secret|(?:api|access|license) ?key){_TELLS}{_VALUE}", _looks_random
    ),
    _rule(("pin",), r"\bpin(?: code| number)?(?: is|:) (?P<secret>\d{4,8})\b"),
    _rule(("密码", "パスワード"), r"(?:密码|パスワード)(?:是|为|は|[:：])[ :：]{0,2}(?P<secret>[!-~]{4,})"),
]
_CUES = sorted({cue for rule in _RULES for cue in rule.cues})


def mask(text: str) -> str:
    lowered = text.lower()
    if cues := {cue for cue in _CUES if cue in lowered}:
        for rule in _RULES:
            if not cues.isdisjoint(rule.cues):
                text = _apply(rule, text)
    return text


def _apply(rule: _Rule, text: str) -> str:
    kept, cursor, searched = [], 0, 0
    while match := rule.pattern.search(text, searched):
        group = "secret" if match["secret"] else "quoted"
        # The sentence's own punctuation is no part of the secret.
        value = match[group].rstrip(".,;)'") if group == "secret" else match[group]
        searched = match.end()
        if value and not value.startswith(MASK) and rule.is_secret(value.rstrip("?!:)") or value, match):
            kept += [text[cursor : match.start(group)], MASK]
            cursor = match.start(group) + len(value)
        elif len(value) < MAX_SEARCHED_AGAIN:  # a harmless value may hold a secret: ?sort_key=a&token=b
            searched = max(match.start(group), match.start() + 1)
    return "".join(kept) + text[cursor:]
