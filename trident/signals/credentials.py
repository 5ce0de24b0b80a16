"""Tells a statement that only hands over a credential. Once that is masked, it says nothing."""

import re

from trident.sources.masking import MASK
from trident.store.retelling import content_words

_CLAUSE_END = re.compile(r"[,;，。]|\.\s|\s(?:and|but)\s")
_GIVES_IT = re.compile(
    r"(?:\b(?:is|was|are|to|ist|es|est|é|key|token|password|secret|pin)|['’]s|[:=→是为は：])(?: now| still)?"
    rf"[\s\"'`*]*{re.escape(MASK)}(?:\W*|\W+(?:now|(?:for|on|from) .*))$",
    re.IGNORECASE,
)
_IDLE = content_words(f"{MASK} btw fyi ok okay hi hey oh way note thanks use save keep safe need")


def only_gives_a_credential(text: str) -> bool:
    return MASK in text and all(
        _GIVES_IT.search(clause) or content_words(clause) <= _IDLE for clause in _CLAUSE_END.split(text)
    )
