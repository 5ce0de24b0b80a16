"""Decides which statements of a turn to keep, as what kind, and how surely."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trident.index.embedder import EmbedderUnavailable, Floats, LocalEmbedder, local_embedder
from trident.settings.kinds import ASSISTANT_KINDS, BUILT_IN_KINDS
from trident.signals.builtin.features import disputes, word_features
from trident.signals.builtin.heads import KINDS, Heads, load_heads
from trident.signals.builtin.sentences import is_question
from trident.signals.builtin.statements import Statement, statements_of
from trident.signals.builtin.topics import topic_of

# Log-odds of being worth keeping. KEEP is above zero because signals are rarer in life than in the training data.
WORTH_EMBEDDING = -2.5
KEEP = 0.25
CONFIDENT = 1.5
# Each further sentence is another chance to be wrong, so a long message must clear a higher bar.
LENGTH_PENALTY = {"user": 0.5, "assistant": 1.0}

MAX_STATEMENTS = {"user": 24, "assistant": 3}
_KINDS_OF = {"user": KINDS, "assistant": ASSISTANT_KINDS}
_PUT_AS_QUESTIONS = ("preference", "correction")  # "Could you always use metric?"
_IMPORTANCE = {"highest": 0.9, "high": 0.75, "medium": 0.6, "low": 0.5}


@dataclass(frozen=True, slots=True)
class Turn:
    role: Literal["user", "assistant"]
    text: str
    previous: str = ""


@dataclass(frozen=True, slots=True)
class Proposal:
    text: str
    kind: str
    start: int  # the span in Turn.text
    end: int
    importance: float  # from 0 to 1
    confident: bool  # sure and self-contained enough for MEMORY.md
    topic: str


def propose(turns: Sequence[Turn]) -> list[list[Proposal]]:
    """What to remember of each turn. Without the embedding model, the words alone decide."""
    try:
        embedder = local_embedder()
    except EmbedderUnavailable:
        embedder = None
    return [propose_with(load_heads(), embedder, turn) for turn in turns]


def propose_with(heads: Heads, embedder: LocalEmbedder | None, turn: Turn) -> list[Proposal]:
    statements = statements_of(turn.role, turn.text, turn.previous)
    penalty = LENGTH_PENALTY[turn.role] * math.log(max(len(statements) - 2, 1))
    proposals: list[Proposal] = []
    for statement, scores in _score(heads, embedder, statements, MAX_STATEMENTS[turn.role]):
        odds = float(scores[0]) - penalty
        if odds < KEEP:
            continue
        proposal = _proposal(turn, statement, _kind(statement, scores), odds)
        if _is_passing_remark(statement, proposal):
            continue
        if proposals and proposal.start < proposals[-1].end:
            earlier = proposals.pop()
            text = earlier.text + turn.text[earlier.end : proposal.end]
            proposal = replace(earlier, text=text, end=proposal.end)
        proposals.append(proposal)
    return proposals


def _score(
    heads: Heads, embedder: LocalEmbedder | None, statements: list[Statement], limit: int
) -> list[tuple[Statement, Floats]]:
    """Words are far cheaper than embeddings, so they pick the statements that deserve one."""
    features = [word_features(statement) for statement in statements]
    scores = [heads.score_words(each) for each in features]
    likeliest = sorted(range(len(statements)), key=lambda n: -scores[n][0])[:limit]
    chosen = sorted(n for n in likeliest if scores[n][0] >= WORTH_EMBEDDING)
    if embedder:
        for n, encoding in zip(chosen, embedder.encode([statements[n].in_context for n in chosen]), strict=True):
            scores[n] = heads.score(features[n], statements[n].role, encoding)
    return [(statements[n], scores[n]) for n in chosen]


def _kind(statement: Statement, scores: Floats) -> str:
    if statement.after_denial and statement.role == "user" and not is_question(statement.previous):
        return "correction"
    may_correct = disputes(statement, word_features(statement))
    allowed = [kind for kind in _KINDS_OF[statement.role] if may_correct or kind != "correction"]
    return allowed[int(np.argmax([scores[1 + KINDS.index(kind)] for kind in allowed]))]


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
