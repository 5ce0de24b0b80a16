"""Chooses the project or topic under which a statement is filed."""

import re

from trident.settings.kinds import FIXED_TOPICS, PROJECT_KINDS
from trident.signals.builtin.lexicon import word_classes

GENERAL = "general"


def _cues(**topics: str) -> dict[str, re.Pattern[str]]:
    return {topic: re.compile(cues, re.IGNORECASE) for topic, cues in topics.items()}


def _any_of(*classes: str) -> str:
    return rf"\b(?:{'|'.join(word for word, name in word_classes().items() if name.strip('<>') in classes)})\b"


# The first match wins. There are few topics, so that each file fills up.
_TOPICS = {
    "fact": _cues(
        health=_any_of("health") + r"|\b(?:doctor|dentist|gp|blood|therap|prescri)|过敏|血压|病|药|アレルギー|薬",
        people=_any_of("kin", "pet")
        + r"|\b(?:friend|neighbo|married)|儿子|女儿|老婆|老公|妈|爸|孩子|息子|娘|妻|夫|母|父",
        money=r"\b(?:salary|rent|mortgage|bank|loans?|pension|tax|insur\w+|savings|accountant)\b|工资|房租|給料|家賃",
        work=r"\b(?:work\w*|job|boss|manager|company|team|office|client|stud\w+|trabaj\w+|arbeite|travaille|trabalho)\b"
        r"|工作|公司|经理|働|会社|上司",
        home=r"\b(?:live[sd]?|moved|house|flat|apartment|home|address|car|landlord|vivo|wohne|habite|moro)\b|住|搬|引っ越",
    ),
    "self": _cues(
        growth=r"\b(?:notic|reali[sz]|learn|grow|better at|used to|tend|habit|weak|becom)",
        beliefs=r"\b(?:belie|values?\b|principle|view\b|care\b)",
    ),
    "lesson": _cues(
        mistakes=r"\b(?:mistake|wrong|broke|should have|forg[eo]t|hard way|never again|hindsight)",
        tools=r"\b(?:api|tool|script|command|cli|endpoint|browser|cache|server|flag)s?\b|`|\s--\w",
    ),
    "trade": _cues(portfolio=r"\b(?:portfolio|hold|holding|own|allocation|account|pension|401k)\b|持有|保有"),
}
_NAME = r"([A-Z][\w-]{2,30})"
_PROJECT_NAMES = [
    re.compile(pattern)
    for pattern in (
        rf"\b[Pp]roject,? (?:called |named )?{_NAME}",
        rf"\b{_NAME}(?:'s)? (?:project|app|repo|backend|frontend|launch|rollout|migration|rewrite|beta|site|staging)\b",
        rf"\b(?:app|tool|game|product|service|startup|site|tracker|library) (?:is )?(?:called|named) {_NAME}",
        rf"^(?:For|On|In) {_NAME},? (?:we|I|let's|the)\b",
        rf"\b(?:[Vv]ersion|[Rr]elease) [\d.]+ of {_NAME}",
        rf"\b(?:stack|repo|database|roadmap|lead|goal|budget|[Dd]eploys) (?:for|of|on) {_NAME}",
    )
]
_NOT_A_NAME = re.compile(r"the|our|this|that|your|his|her|their|new|android|ios|web|mobile|status|linux|windows", re.I)


def topic_of(kind: str, text: str) -> str:
    if kind in PROJECT_KINDS:
        return _project_named(text)
    if kind not in _TOPICS:
        return ""
    fallback = FIXED_TOPICS.get(kind, (GENERAL,))[0]
    return next((topic for topic, cues in _TOPICS[kind].items() if cues.search(text)), fallback)


def _project_named(text: str) -> str:
    names = (match[1] for pattern in _PROJECT_NAMES for match in pattern.finditer(text))
    return next((name for name in names if name.lower() not in word_classes() and not _NOT_A_NAME.fullmatch(name)), "")
