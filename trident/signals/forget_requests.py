"""Finds where a person asks to have something forgotten, or not remembered. Only a tool or a command forgets."""

import re

from trident.store.retelling import Span, content_words, every_sentence

_FLAGS = re.VERBOSE | re.IGNORECASE
# Every request has one of these. DuckDB looks for them too, so the pattern keeps to what RE2 reads.
REQUEST_CUE = re.compile(
    r"forget|delete|erase|remove|wipe|off\sthe\srecord|(?:clear|drop)\s[a-z ]{0,10}memor"
    r"|(?:n['’]?t|not|ever|stop|(?:need|have|you)\sto)\s(?:remember|memori|store|save|keep|record|note|log|put|add|commit)"
    r"|vergiss|vergessen|olv[ií]d|oublie|esque[cç]|[忘记覚]",
    re.IGNORECASE,
)
_POLITELY = r"""(?:(?:please|pls|kindly|just|also|now|actually|ok(?:ay)?|oh|hey|and|but|so|then|btw|bitte|por\sfavor
    |(?:can|could|would|will)\s(?:you|u)|you\s(?:can|should|must|need\sto|have\sto)|let['’]?s|go\sahead\sand
    |I(?:['’]d|\swould)?\s(?:want|need|like)\syou\sto|(?:I(?:['’]ve)?\s)?(?:asked|told)\syou\sto|I['’]d\srather\syou
    |(?:make|be)\ssure\s(?:you|to)|(?:should|shall)\sI|(?:do\syou\swant|would\syou\slike)\sme\sto
    |completely|permanently)[,\s]+){0,6}"""
_DO_NOT = r"""(?:do\s?n['’]?t|do\snot|never|not|no\sneed\sto|(?:I\s)?do(?:n['’]?t|\snot)\swant\syou\sto
    |you\s(?:do(?:n['’]?t|\snot)\s(?:need|have)\sto|(?:should|must|need)(?:n['’]?t|\snot)))(?:\sever)?"""
_WHAT_WAS_SAID = r"(?:what|everything|anything|all)\s(?:that\s)?(?:I|we|you)\b"
_ALONE = r"(?=\s*(?:[,.;:!?—–]|-\s|$|please\b|but\b))"
_ASKS = rf"""
    forget(?![\w-])(?!\s(?:to|not)\b)
    | (?:{_DO_NOT}\s(?:remember|memori[sz]e)|stop\sremembering)
      (?=\s(?:th(?:is|at)|it|my|our|any\sof|the\sfollowing|{_WHAT_WAS_SAID})\b)
    | {_DO_NOT}\s(?:store|save|keep|record|note|log)
      (?=\sth(?:is|at){_ALONE}|\sthat\s(?:I|my|we|our)\b|\s{_WHAT_WAS_SAID})
    | (?:delete|erase|remove|wipe|clear|drop)
      \s(?:(?:the|that|this|your|my|any|all)\s){{0,2}}memor(?:y|ies)(?=\s(?:that|about|of|where)\b|{_ALONE})
    | (?:delete|erase|remove|wipe)(?=\s(?:what|everything|anything|all)\s(?:that\s)?(?:I|we|you)(?:['’]ve)?
      \s(?:just\s)?(?:said|told|know|remember|stored)\b|\sthe\sfact\sthat\b)
    | (?:delete|erase|remove|wipe|{_DO_NOT}\s(?:store|save|keep|put|add|commit))
      (?=\s.{{0,200}}?\b(?:from|in|into|to)\s(?:your\smemor(?:y|ies)\b|(?<=from\s)memory{_ALONE}))
    | (?:(?:keep\s)?th(?:is|at)\s(?:is\s)?)?off\sthe\srecord{_ALONE}
    | (?:vergiss|vergessen\ssie)\b(?![^,.]*\b(?:nicht|nie|niemals)\b)
    | (?:olv[ií]da(?:te)?|oubliez?|esque[cç][ae])\b(?!\s(?:pas|jamais)\b)
    | 请?你?(?:忘记|忘掉|(?:不要|别)记住) | (?=.{{0,200}}(?:忘れて(?:ください|。|$)|覚えないで))
"""
# An order opens a clause. After a bare "and" it may be a habit: "I rush out and forget my keys".
_REQUEST = re.compile(
    rf"(?:^[\W_]{{0,8}}|[,;:(—–，]\s*|\s-\s|\s(?=(?:(?:and|but|so)\s)?(?:please|(?:can|could)\syou)\s|(?:but|so)\s))"
    rf"{_POLITELY}(?:{_ASKS})",
    _FLAGS,
)
_NAMES_NOTHING = re.compile(
    r"""\s*(?:about\s|all\s(?:of\s)?|any\sof\s)?
    (?:(?P<ahead>this|the\sfollowing|what\sI['’]m\sabout\sto\s(?:say|tell\syou))|that|it|what\sI\s(?:just\s)?(?:said|told\syou)
    |(?:that\s)?I\s(?:just\s)?(?:said|mentioned|told\syou)\s(?:that|this|it))?
    (?:\s(?:from|in|into|to)\s(?:your\s)?memory)?(?:,?\splease)?\s*(?P<end>[,.;:!?)—–]|-\s|but\b|$)""",
    _FLAGS,
)
_GOES_ON = re.compile(
    r"""(?:[,;:—–]|\s-)\s*(?:but\s)?(?=(?:I|we|let['’]?s|use|go|remember|it['’]?s
        |(?:my|our|the|an?)\s[\w\s'’-]{1,40}?\s(?:is|are|was|has|will|moved))\b)
    | \sand\s(?=(?:use|go\swith|switch|remember)\b)""",
    _FLAGS,
)
_OF_MEMORY = re.compile(r"remember|memor|record", re.IGNORECASE)
_DISMISSES = re.compile(r"forget$", re.IGNORECASE)
_POINTS_BACK = re.compile(r"(?:it|he|she|they|his|her|their)\b", re.IGNORECASE)


def request_spans(text: str) -> list[Span]:
    """Each request, with the words that it is about."""
    if not REQUEST_CUE.search(text):
        return []
    sentences = list(every_sentence(text))
    spans: list[Span] = []
    for place, (start, end) in enumerate(sentences):
        is_covered = bool(spans) and end <= spans[-1][1]
        if not is_covered and REQUEST_CUE.search(text, start, end) and (asked := _REQUEST.search(text[start:end])):
            spans.append(_extent(text, sentences, place, asked))
    return spans


def without_requests(text: str) -> str:
    """Line breaks stand in for them, so that the other words keep their places."""
    parts, cursor = [], 0
    for start, end in sorted(request_spans(text)):  # one may reach back into the one before
        if end > cursor:
            parts += [text[cursor:start], "\n" * (end - max(start, cursor))]
            cursor = end
    return "".join(parts) + text[cursor:]


def _extent(text: str, sentences: list[Span], place: int, asked: re.Match[str]) -> Span:
    (start, end), sentence = sentences[place], asked.string
    bare = _NAMES_NOTHING.match(sentence, asked.end())
    is_last = bool(bare and not content_words(sentence[bare.end() :]))
    if bare and _is_about_what_follows(asked[0], bare):
        is_afterthought = is_last and place == len(sentences) - 1
        return sentences[max(place - 1, 0)][0] if is_afterthought and not asked.start() else start, len(text)
    if bare and is_last and not content_words(sentence[: asked.start()]):  # "... Don't remember that."
        return sentences[max(place - 1, 0)][0], end
    if not bare:
        start += asked.start()
    # "Forget Redis, we're going with Postgres" also states something.
    if _DISMISSES.search(asked[0]) and (rest := _GOES_ON.search(sentence, asked.end())):
        return start, sentences[place][0] + rest.end()
    while place + 1 < len(sentences) and _POINTS_BACK.match(text, sentences[place + 1][0]):
        place += 1
    return start, sentences[place][1]


def _is_about_what_follows(asking: str, bare: re.Match[str]) -> bool:
    """As "Don't remember this: ..." is, and neither "Don't save this, just run it" nor "Forget it: we use Kafka"."""
    if _OF_MEMORY.search(asking):
        return bool(bare["ahead"]) or bare["end"] == ":" or "record" in asking
    return bool(bare["ahead"]) and bare["end"] != ","
