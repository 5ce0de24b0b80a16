"""Codex's rollouts, from ~/.codex/sessions. `event_msg` records repeat the response items, and are passed over."""

from collections.abc import Iterator

from trident.ids import make_id
from trident.sources.cleaning import clean
from trident.sources.formats.branches import HistoryNeededError
from trident.sources.formats.content import Call, Calls, split_content
from trident.sources.formats.reader import Context, Json, Reader, as_token, unknown
from trident.sources.messages import Entry, Message, VisibilityChange

_BOOKKEEPING = ("event_msg", "turn_context", "world_state", "inter_agent_communication_metadata")
_SKIPPED_ITEMS = ("ghost_snapshot", "compaction", "compaction_summary")


class CodexReader(Reader):
    name = "codex"

    def __init__(self, context: Context, state: Json) -> None:
        super().__init__(context, state)
        self.calls = Calls(state)
        self.is_resumed = "session" in state
        self.turns: list[list[str]] = []  # the ids of each turn's messages, for a rollback

    @staticmethod
    def recognises(record: Json) -> bool:
        return "payload" in record and record.get("type") in ("session_meta", "response_item", *_BOOKKEEPING)

    def read(self, record: Json) -> Iterator[Entry]:
        kind, payload = record.get("type"), record.get("payload") or {}
        if kind == "session_meta":  # a fork repeats its parent's header after its own
            self.state.setdefault("session", as_token(payload.get("id")) or self.context.session.id)
            self.state.setdefault("is_subagent", isinstance(payload.get("source"), dict))
        elif kind == "response_item":
            if payload.get("type") not in _SKIPPED_ITEMS:
                yield self._placed(self._item(payload), record)
        elif kind == "compacted":
            if payload.get("message"):
                yield self._placed(self._new("summary", payload["message"]), record)
        elif kind not in _BOOKKEEPING:
            raise unknown("record type", kind)
        elif payload.get("type") == "thread_rolled_back":
            yield self._roll_back(int(payload["num_turns"]))

    def _new(self, role: str, content: object) -> Message:
        text, detail, _ = split_content(content)
        return Message(
            session=self.state.setdefault("session", self.context.session.id),
            role=role,
            text=text,
            detail=detail,
            agent=self.context.session.agent,
            conversation_kind="subagent" if self.state.get("is_subagent") else "main",
        )

    def _item(self, item: Json) -> Message:
        kind = str(item.get("type"))
        if kind == "message":
            return self._said(item)
        if kind == "agent_message":
            return self._new("system", item.get("content"))
        if kind.endswith("_output"):
            message = self._new("tool", item.get("output"))
            message.tool, echoes = self.calls.result_of(item.get("call_id"))
            message.cleaned = "" if echoes else None
            return message
        message = self._new("assistant", None)
        if kind == "reasoning":
            message.detail = f"[thinking] {split_content(item.get('summary')).text}"
        elif kind.endswith("_call"):
            arguments = item.get("arguments") or item.get("input") or item.get("action") or item.get("revised_prompt")
            call = Call(str(item.get("call_id")), str(item.get("name") or kind.removesuffix("_call")), arguments)
            self.calls.add(call)
            message.detail = str(call)
        else:
            raise unknown("response item", kind)
        return message

    def _said(self, item: Json) -> Message:
        role = item.get("role")
        message = self._new(str(role), item.get("content"))
        if role not in ("user", "assistant") or (role == "user" and message.text and not clean(message.text)):
            message.role, message.cleaned = "system", ""  # instructions and the environment
        elif role == "user":
            message.by_owner = not self.state.get("is_subagent")
            self.turns.append([])
        return message

    def _placed(self, message: Message, record: Json) -> Message:
        message.time = self.first_time(record.get("timestamp"))
        # Most items have no id, and a rollback needs one to name them by.
        self.state["items"] = self.state.get("items", 0) + 1
        message.source_id = as_token(record["payload"].get("id")) or make_id(message.session, self.state["items"])
        if self.turns:
            self.turns[-1].append(message.source_id)
        return message

    def _roll_back(self, count: int) -> VisibilityChange:
        if self.is_resumed and count > len(self.turns):
            raise HistoryNeededError
        kept = max(len(self.turns) - count, 0)
        undone = tuple(source_id for turn in self.turns[kept:] for source_id in turn)
        del self.turns[kept:]
        return VisibilityChange(self.context.session.agent, (self.state.get("session", ""),), "retracted", undone)
