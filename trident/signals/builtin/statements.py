"""Turns a message into the statements to judge: its sentences, each with the context that it needs."""

import re
from dataclasses import dataclass

from trident.signals.builtin.sentences import UNSPACED, Span, is_question, sentence_spans

# Of a long reply, only the opening, the close and sentences with a telling word are judged.
_REPLY_EDGE_SENTENCES = 4
_TELLING = re.compile(r"lesson|learn|mistake|next time|future|to self|going forward|from now|sub-?agent|myself", re.I)
_PREVIOUS_CHARS = 400
_FRAGMENT_WORDS = 7

_DENIAL = re.compile(
    r"""(?:(?:no+|nope|nah|wrong|incorrect|false|correction|actually|wait|hm+|ugh|sorry|again
    |not\s(?:quite|exactly|true|really)
    |(?:that|this|it)(?:['’]?s|\sis)\s(?:just\s|all\s)?(?:wrong|incorrect|outdated|not\s(?:right|correct|true|it))
    |you(?:['’]?re|\sare)\s(?:wrong|mistaken)|you(?:['’]ve)?\sgot\s(?:it|that)\swrong|you\smisunderstood
    |nein|falsch|das\s(?:stimmt\snicht|ist\sfalsch)|non|c['’]est\sfaux|não|errado|te\sequivocas
    |不对|不是|错了|你[记搞]错了|違います|違う|いいえ|いや)(?:[\s]*[,.!:，。！、—]+\s*|$))+""",
    re.VERBOSE | re.IGNORECASE,
)
_ONLY_HESITATION = re.compile(r"(?:(?:wait|hm+|ugh|sorry)\W*)+", re.IGNORECASE)
# What follows such an opening is invented, to the end of the message.
_MAKE_BELIEVE = re.compile(
    r"(?:(?:ok|okay|so|now|just|let['’]?s),? )*"
    r"(?:pretend|imagine|suppose|hypothetically|role-?play|act as|as an example"
    r"|(?:say|assume) (?:that )?(?:i|we|my)|(?:in|for) (?:this|my|the) (?:story|scenario|role-?play))\b",
    re.IGNORECASE,
)
_ASKS = re.compile(r"(?:what|who|why|where|which|how (?!many times)|when (?:is|was|did|do))", re.IGNORECASE)
_ASIDE = re.compile(
    r"(?:(?:oh|also|and|btw|fyi|by the way|just so you know|(?:please )?(?:remember|note|keep in mind) that)[,:]?\s+)+",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"(?!it(?: turns| bugs| annoys| helps|['’]?s (?:official|settled|decided|important)))"
    r"(?:(?:and|but|so|yes|yeah|yep|actually),? )?(?:(?:he|she|it|they|that)(?:['’]?(?:s|re|ll))?"
    r"|his|her|their|those|these|this is|er|elle|ella|ele|ela)\b|[他她它]",
    re.IGNORECASE,
)
_STATES_ITS_OWN = re.compile(
    r"\b(?:i|im|my|me|we|our|ich|je|eu)\b|[我私]|\w (?:is|are|has|owns|uses|runs) \w|^(?:always|never|don'?t) \w",
    re.IGNORECASE,
)
_OPEN_OFFER = re.compile(r"(?:\belse|\bhelp|\bnext)\b[^.?!]{0,30}\?\s*$", re.IGNORECASE)
_PRAISE = r"great|awesome|amazing|cool|nice|lovely|wonderful|fantastic|beautiful|brilliant|impressive|good|fun|sweet"
# It answers no question, though praise may accept a suggestion.
_PLEASANTRY = re.compile(
    rf"""(?:(?:oo?h|aww?|haha)\b[\s,.!]*)?(?:(?:(?:many\s)?thanks|thank\syou|thx|cheers|hey|hi|hello|wow|whoa|woah|yay|congrats
    |congratulations|well\sdone|(?:that['’]?s|that\sis|(?:that\s)?(?:sounds|looks)|how|so)(?:\s(?:so|really))?\s(?:{_PRAISE})
    |(?:{_PRAISE})(?:\s(?:job|work|question))?(?=!|,\s(?-i:[A-Z])\w+!))
    (?:\s(?:so\smuch|a\slot|again|there|for\sasking))?\b[\s,.!]*){{1,4}}(?:(?-i:[A-Z])\w+)?\W*""",
    re.VERBOSE | re.IGNORECASE,
)
_SUGGESTS = re.compile(r"(?:shall|should|(?:how|what) about|(?:do you )?want|would you like)\b", re.IGNORECASE)
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


@dataclass(frozen=True, slots=True)
class Statement:
    role: str
    sentence: str
    span: Span  # of the words worth keeping, without an opening "No," or "By the way"
    previous: str  # the end of the turn before
    after_denial: bool  # follows a bare "No, that's wrong."
    answers: str  # the sentence of the turn before, without which this one means nothing
    continues: Span | None  # the sentence of this message that its "he" or "it" points to
    stands_alone: bool

    @property
    def in_context(self) -> str:
        return f"{self.answers} {self.sentence}" if is_question(self.answers) else self.sentence


def statements_of(role: str, text: str, previous: str) -> list[Statement]:
    spans = list(sentence_spans(text))
    if role == "assistant":
        spans, previous = _worth_reading(text, spans), ""
    previous = previous[-_PREVIOUS_CHARS:]
    statements: list[Statement] = []
    after_denial = False
    for start, end in spans:
        sentence = text[start:end]
        if role == "user" and _MAKE_BELIEVE.match(sentence):
            break
        denial = _DENIAL.match(sentence)
        if denial and denial.end() == len(sentence):
            after_denial |= not _ONLY_HESITATION.fullmatch(sentence)
            continue
        if is_question(sentence) and (role == "assistant" or _ASKS.match(sentence)):
            continue
        opener = denial or _ASIDE.match(sentence)
        span = (start + opener.end() if opener else start, end)
        core = text[slice(*span)]
        points_back = bool(_POINTS_BACK.match(core))
        leans = points_back or _is_fragment(core, previous)
        answers = _answered(previous, core) if leans and not statements else ""
        if _PLEASANTRY.fullmatch(core) and not (_SUGGESTS.match(answers) and re.search(_PRAISE, core, re.IGNORECASE)):
            answers = ""
        continues = statements[-1].span if points_back and statements else None
        alone = not points_back and not answers
        statements.append(Statement(role, sentence, span, previous, after_denial, answers, continues, alone))
        after_denial = False
    return statements


def opens_with_denial(sentence: str) -> bool:
    return bool(_DENIAL.match(sentence))


def _worth_reading(text: str, spans: list[Span]) -> list[Span]:
    middle = range(_REPLY_EDGE_SENTENCES, len(spans) - _REPLY_EDGE_SENTENCES)
    return [span for n, span in enumerate(spans) if n not in middle or _TELLING.search(text, *span)]


def _is_fragment(words: str, previous: str) -> bool:
    if not previous or _STATES_ITS_OWN.search(words):
        return False
    asked = is_question(previous) and not _OPEN_OFFER.search(previous)
    return len(_WORD.findall(words)) <= (_FRAGMENT_WORDS if asked else 2)


def _answered(previous: str, reply: str) -> str:
    """The closing question of the turn before, or else its sentence that has most in common with the reply."""
    sentences = [previous[start:end] for start, end in sentence_spans(previous)]
    words = set(reply.lower().split())
    return max(
        reversed(sentences),
        key=lambda sentence: (len(words.intersection(sentence.lower().split())) > 1, is_question(sentence)),
        default="",
    )
