"""Talk that keeps a conversation going. It matches earlier talk of its kind exactly, and asks for nothing."""

import re

from trident.index.terms import terms_of

MAX_CHARS = 60

_TERMS = frozenset(
    terms_of("""ok okay k kk yes yeah yep yup yea no nope nah sure fine right alright correct exactly agreed true
    thanks thank thx ty cheers appreciate please sorry oops welcome worries problem many lot
    hi hello hey bye goodbye morning afternoon evening night see later soon talk
    good great nice cool neat perfect awesome amazing excellent wonderful brilliant lovely well stuff one
    lol lmao haha hah ha hmm hm huh oh ah ugh wow funny interesting really maybe
    go ahead continue proceed carry keep next try wait hold sec second moment brb stop now here still let
    got get understood understand noted sounds looks makes sense fair enough never mind forget thing
    好的 好 谢谢 嗯 行 可以 继续 收到 明白 你好 ありがとうございます はい 了解です お願いします""")
)
# Words that are a subject when they stand alone.
_PHRASES = re.compile(r"\b(?:good|great|nice) (?:job|work)\b|\b(?:that|it) work(?:s|ed)\b", re.IGNORECASE)
_OPENING_CLAUSE = re.compile(r"[^,.!，。！]{1,30}(?:[,.!]+\s+|[，。！])(?=.*\w)")


def is_chatter(text: str) -> bool:
    return len(text) <= MAX_CHARS and _TERMS.issuperset(terms_of(_PHRASES.sub("", text)))


def without_opening_chatter(prompt: str) -> str:
    """Drops the "ok, thanks!" before a request."""
    while (clause := _OPENING_CLAUSE.match(prompt)) and is_chatter(clause[0]):
        prompt = prompt[clause.end() :]
    return prompt
