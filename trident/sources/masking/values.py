"""What a value looks like: a secret, or something that only stands where a secret could."""

import re

Span = tuple[int, int]

MASK = "[masked]"

_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Z_][A-Z\d_]*$|\$(?:env:\w+|[a-z_]+)$|<[\w -]+>|<[a-z_-]+$|\{[\w{]|(?:[a-z]+[_-])?[*•█]+$"
    r"|%\w+%$|%(?:\(\w+\))?s$"
    r"|[\w-]{0,12}(?:\.\.\.|…)$|(?i:true|false|null|none|x{3,}|\[?redacted\]?|(?:your|my)[_-][a-z_-]+[_-]here)$"
    r"|(?i:your[_-][a-z_-]+)$|os\.\w|(?:process|import\.meta)\.env\b|!(?:Ref|Sub|vault|secret)$"
)
_PLACE = re.compile(
    r"~/|\.\.?/|[A-Za-z]:\\|[a-z]{2,12}://|/(?:home|Users|tmp|var|etc|run|usr|opt|root|mnt)/|(?:/[a-z._-]+){2,}/?$"
    r"|[\w./-]+\.(?:txt|json|ya?ml|toml|md|py|[jt]sx?|pem|key|pub|env|kdbx|pdf|csv)(?::\d+)*$"
)
_CODE = re.compile(
    r"[<{\[(]+(?:$|[\"'.]|[A-Za-z_]+(?:$|[,.:|(\[)\]}]))|[=>|]+[-+]?[A-Za-z_.]*$"
    r"|[A-Za-z_][\w.?:]*(?:[(\[][\w.]*(?:$|[\"'()\[\],=])|<[A-Za-z]+\b)"
    r"|[A-Za-z_.]+(?:[(\[].*[)\]]$|\)+[.\[:])"
    r"|(?:self|this|os|env|config|settings|args|options|opts|req|request|props|params|var|secrets)\??\.[\w.?]+$"
    r"|(?:undefined|nil|str|[sS]tring|SecretStr|bytes|bool|boolean|int|number|any|await|new|async|function|lambda)$"
)
_HASH = re.compile(r"[\da-f]{7,12}|[\da-f]{40}|[\da-f]{64}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
# These mix letters and digits as a password does, and are said about passwords.
_TERM = re.compile(
    r"1password|(?:sha|aes|rsa|md|utf|base|pbkdf|argon|oauth|[hre]s|ed)-?(?:\d|16|64|128|256|384|512|2048|4096|25519)"
    r"(?:id|[di])?(?:-[a-z]+\d{0,3})*|v\d{1,2}(?:\.\d+)*"
    r"|\d+\+?-[a-z]{3,}(?:-[a-z]+)*|\d{4}-\d\d-\d\d\S*|\d+(?:st|nd|rd|th)",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"[\d!@#$%^&*+=?~]|[a-z][A-Z]{2,}[a-z]")
_RUN = re.compile(r"[A-Za-z\d+/]{8,}|(?:[A-Z\d]{4,6}-){3,}[A-Z\d]{4,6}")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"[^\W\d_]+(?:[-'’/][^\W\d_]+)*")
# Words that describe a password, where any other word would be the password.
_DESCRIPTIONS = re.compile(
    r"a|an|the|my|your|our|his|her|their|its|not|no|yes|in|on|at|for|to|of|by|too|so|very|still|also|just|only|always"
    r"|never|now|what|that|this|it|here|there|wrong|right|correct|incorrect|invalid|valid|weak|strong|long|short|empty"
    r"|blank|safe|secure|fine|ok|okay|good|bad|same|different|set|unset|reset|sent|kept|written|shown|hidden|lost"
    r"|forgotten|stolen|optional|missing|unknown|due|about|(?:some|any|no|every)(?:thing|where|one|body)|as|and|or|is"
    r"|if|when|where|which|whatever|with|from|out|under|over|one|being|be|been|but|because|please|i|you|we|they|he|she"
    r"|working|expiring|changing|failing|pending|usually|probably|really|currently|already|used|see|ask|check|use|enter"
    r"|easy|hard|simple|complex|old|older|new|gone|done|ready|unique|random|private|public|important|necessary|enough"
    r"|mandatory|temporary|insecure|unsafe|longer|shorter|stronger|weaker|better|worse|more|less|like|inside|below"
    r"|above|behind|between|elsewhere|known|given|taken|broken|chosen|held|read|left|made|built|put|part|plain|plaintext"
    r"|text|characters|chars|digits|letters|case|default|n/a|tbd|todo|awful|great|personal|identical|similar|all|up|off|down"
    r"|bcrypt|bitwarden|keepass|lastpass|nicht|falsch|abgelaufen|zu|im|sehr|muy|trop|dans|en|incorrect[ao]"
    r"|required|needed|stored|saved|changed|expired|hashed|encrypted|leaked|masked|locked|rotated|updated|provided"
    r"|protected|disabled|enabled|accepted|(?-i:[a-z]{3,}(?:[a-df-z]ed|[ai]ble|[st]ive|less))|\w+(?:n['’]t|['’]s)",
    re.IGNORECASE,
)


def is_stand_in(value: str) -> bool:
    """A mask, a variable of a shell or a template, or the place where the secret is kept."""
    return value.startswith(MASK[:-1]) or bool(_PLACEHOLDER.match(value) or _PLACE.match(value))


def is_code(value: str) -> bool:
    return bool(_CODE.match(value))


def is_hash(value: str) -> bool:
    """A commit, a checksum or a UUID."""
    return bool(_HASH.fullmatch(value))


def is_word(value: str) -> bool:
    return bool(_WORD.fullmatch(value))


def is_description(word: str) -> bool:
    return any(map(_DESCRIPTIONS.fullmatch, {word, word.rpartition("-")[2]}))


def looks_chosen(value: str) -> bool:
    """Like a password that a person made up: hunter2, P@ssword, 482193."""
    if len(value) < 4 or " " in value or not any(map(str.isalnum, value)) or _TERM.fullmatch(value):
        return False
    return bool(_SYMBOL.search(value)) or looks_generated(value)


def looks_generated(value: str) -> bool:
    """Letters, capitals and digits alternate faster than they do in a name such as getUser2 or cl100k_base."""
    if " " in value:
        return False
    for run in _RUN.findall(value):
        parts = _SYLLABLE.findall(run)
        numbers = sum(map(str.isdigit, parts))
        if numbers >= 2 and len(parts) >= 4 and (len(run) < 4 * len(parts) + 4 or numbers >= 3):
            return True
        if len(parts) >= 5 and len(run) < (3 if len(run) < 24 else 3.6) * len(parts):
            return True
    return False
