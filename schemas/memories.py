"""Memories, as the classify stage hands them to the store."""

import pandera.pyarrow as pa
import pyarrow

from trident.schemas.columns import AUDIENCE, FILLED, TEXT, TIME


def _text(description: str, *checks: pa.Check) -> pa.Column:
    return pa.Column(TEXT, list(checks), description=description)


def _flag(description: str) -> pa.Column:
    return pa.Column(pyarrow.bool_(), description=description)


def _count(description: str) -> pa.Column:
    return pa.Column(pyarrow.int64(), pa.Check.ge(0), description=description)


def _time(description: str, nullable: bool = False) -> pa.Column:
    return pa.Column(TIME, nullable=nullable, description=description)


MEMORIES = pa.DataFrameSchema(
    {
        "id": pa.Column(TEXT, unique=True, description="This version's id."),
        "thread": _text("The id that all versions of one statement share.", FILLED),
        "agent": _text("The agent that it belongs to.", FILLED),
        "audience": _text("Who may see it, besides the owner.", AUDIENCE),
        "kind": _text("What sort of statement it is, from the table of kinds.", FILLED),
        "text": _text("The statement, with relative dates resolved.", FILLED),
        "origin": _text("Whose word it is.", pa.Check.isin(["owner", "other", "assistant", "tool", "note"])),
        "speaker": _text("The speaker's name, where the transcript gives one."),
        "topic": _text("Its project or topic, which picks its bucket. For a log entry, its section."),
        "source": _text("A tag that its writer gave it."),
        "memory_type": _text(
            "Sets its half-life and tier rules.", pa.Check.isin(["factual", "project", "episodic", "procedural"])
        ),
        "importance": pa.Column(pyarrow.float64(), pa.Check.in_range(0, 1), description="From 0 to 1."),
        "classifier": _text("`builtin`, a model's name, or empty when written by hand or by a tool."),
        "valid_from": _time("When it was first said."),
        "due_on": pa.Column(pyarrow.date32(), nullable=True, description="The day of a deadline or a follow-up."),
        "ingested_at": _time("When it was stored."),
        "valid_until": _time("When the next version was said.", nullable=True),
        "status": _text(
            "`withdrawn` means that its sources were retracted or deleted, or that a model's reading replaced it.",
            pa.Check.isin(["active", "forgotten", "withdrawn"]),
        ),
        "confident": _flag("False keeps it to the daily log."),
        "confirmed": _flag("The owner said or confirmed what an agent stored."),
        "pinned": _flag("It never decays."),
        "tier": _text("How readily it is recalled.", pa.Check.isin(["hot", "warm", "cold", "archive"])),
        "tier_since": _time("When it entered its tier."),
        "uses": _count("How often it was fetched, restated or used in a reply."),
        "tier_uses": _count("Its uses in its present tier."),
        "tier_use_days": _count("The number of days on which those fell."),
        "last_used_at": _time("Its latest use.", nullable=True),
        "done_at": _time("When a deadline was marked as done.", nullable=True),
        "erase_requested": _flag("An agent asked for its erasure, which the owner must carry out."),
    },
    name="memories",
)

EVIDENCE = pa.DataFrameSchema(
    {
        "memory_id": _text("The version that it supports.", FILLED),
        "message_id": _text("The message that says it.", FILLED),
        "span_start": _count("Where it is said, in characters of the cleaned text."),
        "span_end": _count("The first character after that."),
        "echo": _flag(
            "The message only repeats the memory back. It is no source, but it is hidden with it. "
            "With an empty span, it is the reply that the memory corrects."
        ),
    },
    name="evidence",
)
