"""Decides which statements of a turn to keep, as what kind, and how surely."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from trident.index.embedder import EmbedderUnavailable, Floats, LocalEmbedder, local_embedder
from trident.settings.kinds import ASSISTANT_KINDS, BUILT_IN_KINDS
from trident.signals.builtin.features import disputes, word_features
from trident.signals.builtin.heads import KINDS, Heads, load_heads
from trident.signals.builtin.sentences import is_question
from trident.signals.builtin.statements import Statement, statements_of
from trident.signals.builtin.topics import topic_of
from trident.signals.timing import is_over

# Log-odds of being worth keeping. KEEP is above zero because signals are rarer in life than in the training data.
WORTH_EMBEDDING = -2.5
KEEP = 0.125
CONFIDENT = 1.5
# Each further sentence is another chance to be wrong, so a long message must clear a higher bar.
LENGTH_PENALTY = {"user": 0.5, "assistant": 1.0}

MAX_STATEMENTS = {"user": 24, "assistant": 3}
TURNS_PER_EMBEDDING = 64  # their token vectors are all in memory at once
_KINDS_OF = {"user": KINDS, "assistant": ASSISTANT_KINDS}
_PUT_AS_QUESTIONS = ("preference", "correction")  # "Could you always use metric?"
_IMPORTANCE = {"highest": 0.9, "high": 0.75, "medium": 0.6, "low": 0.5}


@dataclass(frozen=True, slots=True)
class Turn:
    role: Literal["user", "assistant"]
    text: str
    previous: str = ""
    follows_own: bool = False  # the previous turn is by the same speaker


@dataclass(frozen=True, slots=True)
class Proposal:
    text: str
    kind: str
    start: int  # the span in Turn.text
    end: int
    importance: float  # from 0 to 1
    confident: bool  # sure and self-contained enough for MEMORY.md
    topic: str


class _Candidate(NamedTuple):
    statement: Statement
    features: set[str]
    scores: Floats  # by its words alone


def propose(turns: Sequence[Turn]) -> list[list[Proposal]]:
    """What to remember of each turn. Without the embedding model, the words alone decide."""
    try:
        embedder = local_embedder()
    except EmbedderUnavailable:
        embedder = None
    heads = load_heads()
    proposals: list[list[Proposal]] = []
    for start in range(0, len(turns), TURNS_PER_EMBEDDING):
        group = turns[start : start + TURNS_PER_EMBEDDING]
        found = [statements_of(turn.role, turn.text, turn.previous) for turn in group]
        scored = _score(heads, embedder, [_shortlist(heads, statements) for statements in found])
        proposals += map(_kept, group, map(len, found), scored)
    return proposals


def _kept(turn: Turn, statement_count: int, scored: list[tuple[Statement, Floats]]) -> list[Proposal]:
    penalty = LENGTH_PENALTY[turn.role] * math.log(max(statement_count - 2, 1))
    proposals: list[Proposal] = []
    for statement, scores in scored:
        odds = float(scores[0]) - penalty
        if odds < KEEP:
            continue
        proposal = _proposal(turn, statement, _kind(turn, statement, scores), odds)
        if _is_passing_remark(statement, proposal):
            continue
        if proposals and proposal.start < proposals[-1].end:
            earlier = proposals.pop()
            text = earlier.text + turn.text[earlier.end : proposal.end]
            proposal = replace(earlier, text=text, end=proposal.end)
        proposals.append(proposal)
    return proposals


def _score(
    heads: Heads, embedder: LocalEmbedder | None, shortlists: list[list[_Candidate]]
) -> list[list[tuple[Statement, Floats]]]:
    """One call to the embedder for several turns, which it spreads over the cores."""
    if not embedder:
        return [[(each.statement, each.scores) for each in shortlist] for shortlist in shortlists]
    encodings = iter(embedder.encode([each.statement.in_context for each in chain.from_iterable(shortlists)]))
    return [
        [(each.statement, heads.score(each.features, each.statement.role, next(encodings))) for each in shortlist]
        for shortlist in shortlists
    ]


def _shortlist(heads: Heads, statements: list[Statement]) -> list[_Candidate]:
    """Words are far cheaper than embeddings, so they pick the statements that deserve one."""
    features = map(word_features, statements)
    candidates = [_Candidate(*pair, heads.score_words(pair[1])) for pair in zip(statements, features, strict=True)]
    limit = MAX_STATEMENTS[statements[0].role] if statements else 0
    likeliest = sorted(candidates, key=lambda each: -each.scores[0])[:limit]
    return sorted(
        (each for each in likeliest if each.scores[0] >= WORTH_EMBEDDING), key=lambda each: each.statement.span
    )


def _kind(turn: Turn, statement: Statement, scores: Floats) -> str:
    if statement.after_denial and statement.role == "user" and not is_question(statement.previous):
        return "correction"
    may_correct = disputes(statement, word_features(statement), turn.follows_own)
    allowed = [kind for kind in _KINDS_OF[statement.role] if may_correct or kind != "correction"]
    kind = allowed[int(np.argmax([scores[1 + KINDS.index(kind)] for kind in allowed]))]
    return "fact" if kind == "deadline" and is_over(statement.sentence) else kind


def _is_passing_remark(statement: Statement, proposal: Proposal) -> bool:
    if is_question(statement.sentence):
        return proposal.kind not in _PUT_AS_QUESTIONS
    # An assistant reports progress all day, and little of it is a milestone.
    return statement.role == "assistant" and proposal.kind == "project" and not proposal.confident


def _proposal(turn: Turn, statement: Statement, kind: str, odds: float) -> Proposal:
    start, end = (statement.continues or statement.span)[0], statement.span[1]
    text = turn.text[start:end]
    confident = odds >= CONFIDENT and statement.stands_alone and not is_question(text)
    if is_question(statement.answers) or (statement.answers and kind == "correction"):
        text = f"“{statement.answers}” → {text}"
    topic = topic_of(kind, text)
    priority = "high" if topic == "health" else BUILT_IN_KINDS[kind].priority
    importance = round(_IMPORTANCE[priority] - (0 if confident else 0.15), 2)
    return Proposal(text, kind, start, end, importance, confident, topic)
