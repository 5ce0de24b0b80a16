"""Builds the summaries of one audience's week, reusing every one whose input is the same."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from trident.home import Home
from trident.ids import make_id
from trident.items import Item
from trident.store.database import Database, reading
from trident.store.items import load_items
from trident.summaries.compactions import load_compactions
from trident.summaries.extract import Sentence, extract, message_sentences, speaker_of, summary_sentences
from trident.summaries.records import EXTRACT, Summary
from trident.summaries.writer import SUMMARY_CHARS, ModelWriter

PART_MESSAGES = 40  # a new message costs one part, however long its conversation is
LOAD_MESSAGES = 4000
QUIET = timedelta(minutes=30)  # after which a conversation counts as over

Sitting = tuple[str, date]  # a conversation, on one day


class Week(NamedTuple):
    agent: str
    audience: str
    monday: date


class Part(NamedTuple):
    sitting: Sitting
    level: str
    number: int
    message_ids: list[str]
    for_model: bool


@dataclass
class WeekBuilder:
    home: Home
    week: Week
    stored: dict[str, Summary]
    changed_ids: Collection[str]
    model: ModelWriter
    model_after: datetime | None  # messages that arrived up to then are history, which the model is not asked about
    built: dict[str, Summary] = field(default_factory=dict)

    def build(self, sittings: Collection[Sitting]) -> dict[str, Summary]:
        """All of the week's summaries, with these sittings looked at afresh."""
        self.built = {
            summary.id: summary
            for summary in self.stored.values()
            if summary.conversation and (summary.conversation, summary.day) not in sittings
        }
        with reading(self.home) as db:
            parts = list(self._parts(db, sittings))
            compactions = load_compactions(db, self.week.agent, self.week.audience, sittings)
        self._build_parts(parts)
        for summary in compactions:
            self._keep(self._unchanged(summary.id, summary.digest, summary.children) or summary)
        for (conversation, day), children in self._group("part").items():
            self._join("conversation", conversation, day, children, children[-1].time + QUIET)
        for (_, day), children in self._group("conversation", "compaction", by_conversation=False).items():
            self._join("day", "", day, children, self._start_of(day + timedelta(days=1)))
        if days := sorted((s for s in self.built.values() if s.level == "day"), key=lambda summary: summary.day):
            self._join("week", "", self.week.monday, days, self._start_of(self.week.monday + timedelta(days=7)))
        return self.built

    def _parts(self, db: Database, sittings: Collection[Sitting]) -> Iterator[Part]:
        rows = db.rows(
            """
            SELECT conversation, (time AT TIME ZONE $zone)::DATE AS day, any_value(conversation_kind) AS kind,
                list(id ORDER BY time, position) AS ids,
                list(coalesce(ingested_at > $after::TIMESTAMPTZ, true)
                     AND (owed_to_model OR id IN (SELECT message_id FROM model_reads)) ORDER BY time, position) AS new
            FROM messages WHERE time >= $start AND time < $end AND agent = $agent AND audience = $audience
                AND conversation IN (SELECT unnest($conversations::VARCHAR[]))
                AND role IN ('user', 'assistant') AND visibility = 'current' AND text != ''
            GROUP BY ALL ORDER BY day, conversation
            """,
            {
                "zone": self.home.settings.timezone,
                "after": self.model_after,
                "start": self._start_of(min((day for _, day in sittings), default=self.week.monday)),
                "end": self._start_of(max((day for _, day in sittings), default=self.week.monday) + timedelta(days=1)),
                "agent": self.week.agent,
                "audience": self.week.audience,
                "conversations": sorted({conversation for conversation, _ in sittings}),
            },
        )
        for row in rows:
            sitting, ids = (row["conversation"], row["day"]), row["ids"]
            if sitting in sittings and self.home.settings.conversations.of(row["kind"]).capture:
                level = "part" if len(ids) > PART_MESSAGES else "conversation"
                for start in range(0, len(ids), PART_MESSAGES):
                    span = slice(start, start + PART_MESSAGES)
                    yield Part(sitting, level, start // PART_MESSAGES, ids[span], any(row["new"][span]))

    def _build_parts(self, parts: Sequence[Part]) -> None:
        stale = []
        for part in parts:
            old = self.stored.get(self._id(part.level, *part.sitting, part.number))
            untouched = not any(message_id in self.changed_ids for message_id in part.message_ids)
            if old and old.text and untouched and old.children == part.message_ids and not self.model.is_due(old):
                self._keep(old)
            else:
                stale.append(part)
        for start in range(0, len(stale), LOAD_MESSAGES // PART_MESSAGES):
            batch = stale[start : start + LOAD_MESSAGES // PART_MESSAGES]
            ids = [message_id for part in batch for message_id in part.message_ids]
            with reading(self.home) as db:
                items = {item.id: item for item in load_items(db, "message", ids) if item.state == "current"}
                kept = db.column(
                    "SELECT message_id FROM evidence JOIN memory_states ON id = memory_id "
                    "WHERE NOT echo AND status = 'active' AND confident AND message_id IN (SELECT unnest(?))",
                    [ids],
                )
            for part in batch:
                self._build_part(part, [items[i] for i in part.message_ids if i in items], set(kept))

    def _build_part(self, part: Part, messages: Sequence[Item], gave_memories: Collection[str]) -> None:
        if not messages:
            return
        last = messages[-1].time
        over = last if len(part.message_ids) == PART_MESSAGES else last + QUIET
        draft = self._draft(part.level, *part.sitting, part.number, part.message_ids, last)
        sentences = [found for item in messages for found in message_sentences(item, item.id in gave_memories)]
        passages = [f"{speaker_of(message)}: {message.text}" for message in messages]
        sentences = sentences or [Sentence("", " ".join(passages[0][:200].split()))]
        self._write(draft._replace(model_due=over if part.for_model else None), sentences, passages)

    def _join(self, level: str, conversation: str, day: date, children: Sequence[Summary], over: datetime) -> None:
        draft = self._draft(level, conversation, day, 0, [c.id for c in children], max(c.time for c in children))
        # The agent's own summaries retell earlier days, so they count only where there is nothing else.
        told = [child for child in children if child.level != "compaction"] or children
        passages = [child.text for child in told]
        if len(told) == 1 and told[0].level != "compaction":
            digest = make_id(told[0].text, told[0].writer)
            copy = draft._replace(text=told[0].text, writer=told[0].writer, digest=digest)
            self._keep(self._unchanged(draft.id, digest, draft.children) or copy)
            return
        owed = [child.model_due for child in told if child.model_due]
        for_model = bool(owed) or any(child.writer not in (EXTRACT, "agent") for child in told)
        draft = draft._replace(model_due=max([over, *owed]) if for_model else None)
        self._write(draft, [sentence for text in passages for sentence in summary_sentences(text)], passages)

    def _write(self, draft: Summary, sentences: Sequence[Sentence], passages: Sequence[str]) -> None:
        digest = make_id(*passages)
        summary = self._unchanged(draft.id, digest, draft.children)
        if summary is None or (summary.writer == EXTRACT and draft.level in ("part", "conversation")):
            text = extract(sentences, SUMMARY_CHARS[draft.level])  # which sentences matter changes with the memories
            due = summary.model_due if summary else draft.model_due if self.home.settings.llm.model else None
            if summary is None or summary.text != text:
                summary = draft._replace(text=text, digest=digest, model_due=due)
        self._keep(self.model.rewrite(summary, passages) if self.model.is_due(summary) else summary)

    def _unchanged(self, summary_id: str, digest: str, children: list[str]) -> Summary | None:
        old = self.stored.get(summary_id)
        return old._replace(children=children) if old and old.text and old.digest == digest else None

    def _group(self, *levels: str, by_conversation: bool = True) -> dict[Sitting, list[Summary]]:
        groups = defaultdict(list)
        for summary in sorted(self.built.values(), key=lambda summary: (summary.time, summary.id)):
            if summary.level in levels:
                groups[summary.conversation if by_conversation else "", summary.day].append(summary)
        return groups

    def _draft(
        self, level: str, conversation: str, day: date, number: int, children: list[str], last: datetime
    ) -> Summary:
        return Summary(
            id=self._id(level, conversation, day, number),
            agent=self.week.agent,
            audience=self.week.audience,
            level=level,
            conversation=conversation,
            day=day,
            text="",
            writer=EXTRACT,
            children=children,
            time=last,
            ingested_at=self.home.now(),
            digest="",
            model_due=None,
        )

    def _id(self, level: str, conversation: str, day: date, number: int) -> str:
        return make_id("summary", self.week.agent, self.week.audience, level, conversation, day, number)

    def _keep(self, summary: Summary) -> None:
        self.built[summary.id] = summary

    def _start_of(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.home.zone)
