"""Hangs another program's summary graph on the stored messages."""

from collections import defaultdict
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from trident.audience import NOBODY
from trident.erasure.tombstones import load_tombstones
from trident.errors import TridentError
from trident.home import Home
from trident.ids import make_id
from trident.items import FILLER
from trident.sources.cleaning import without_blocks
from trident.sources.masking import mask
from trident.stages import Report
from trident.store.database import Database, Row, transaction
from trident.summaries.records import Summary, replace_summaries

LEVEL = "imported"
WRITER = "lossless-claw"


class SummaryGraph(NamedTuple):
    summaries: list[Row]  # summary_id, content
    messages: list[Row]  # summary_id, child
    lower: list[Row]


def store_summaries(home: Home, graph: SummaryGraph, stored_as: Mapping[int, str]) -> Report:
    """A summary retells all that is below it. So one above anything erased, forgotten or retracted is left out."""
    texts = {row["summary_id"]: mask(without_blocks(row["content"] or "")).strip() for row in graph.summaries}
    messages, lower = _children(graph.messages), _children(graph.lower)
    try:
        order = list(TopologicalSorter({name: lower[name] for name in texts}).static_order())
    except CycleError:
        raise TridentError("lossless-claw's summaries form a cycle, so only its messages were imported.") from None
    built: dict[str, Summary] = {}
    with transaction(home) as db:
        tombstones, sound = load_tombstones(home), _sound_messages(db, list(stored_as.values()))
        for name in order:
            below = [sound.get(stored_as.get(child, "")) for child in messages[name]]
            below += [built[child]._asdict() if child in built else None for child in lower[name]]
            children = [child for child in below if child]
            if below and len(children) == len(below) and texts.get(name) and not tombstones.spans(texts[name]):
                built[name] = _summary(home, name, texts[name], children)
        known = set(db.column("SELECT id FROM summaries WHERE level = ?", [LEVEL]))
        new = [summary for summary in built.values() if summary.id not in known]
        replace_summaries(db, new, ())
    report = Report()
    report.counts.update(new_summaries=len(new))
    if left_out := len(texts) - len(built):
        report.notices.append(
            f"Summaries left out, since they cover text that is erased, forgotten or gone: {left_out:,}."
        )
    return report


def _children(edges: list[Row]) -> defaultdict[str, list[Any]]:
    children = defaultdict(list)
    for edge in edges:
        children[edge["summary_id"]].append(edge["child"])
    return children


def _sound_messages(db: Database, ids: list[str]) -> dict[str, Row]:
    rows = db.rows(
        """
        SELECT id, agent, audience, conversation, time FROM messages
        WHERE id IN (SELECT unnest(?::VARCHAR[])) AND visibility = 'current' AND NOT contains(text, ?) AND id NOT IN (
            SELECT message_id FROM evidence JOIN memory_states ON id = memory_id WHERE status = 'forgotten')
        """,
        [ids, FILLER],
    )
    return {row["id"]: row for row in rows}


def _summary(home: Home, name: str, text: str, children: list[Row]) -> Summary:
    first, time = children[0], max(child["time"] for child in children)
    is_one_audience = all(child["audience"] == first["audience"] for child in children)
    return Summary(
        id=make_id(LEVEL, first["agent"], name),
        agent=first["agent"],
        audience=first["audience"] if is_one_audience else NOBODY,
        level=LEVEL,
        conversation=first["conversation"],
        day=home.day_of(time),
        text=text,
        writer=WRITER,
        children=[child["id"] for child in children],
        time=time,
        ingested_at=home.now(),
        digest=make_id(name),
        model_due=None,
    )
