"""OpenClaw's events, which its SQLite store, its archives and its older JSONL files share."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from trident.audience import NOBODY, OWNER
from trident.sources.audiences import audience_of, conversation_kind_of, is_owner
from trident.sources.formats.branches import Branches
from trident.sources.formats.content import Call, Calls, split_content
from trident.sources.formats.openclaw_turns import machine_task, sender_of, trigger_of
from trident.sources.formats.reader import RANDOM_ID, Context, Json, Reader, as_id, keep_recent, unknown
from trident.sources.messages import Entry, Message, VisibilityChange

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "reset", "label", "session_info", "session")
_CHILD_KEY = re.compile(r"agent:[^:\s\"]+:subagent:[\w-]+")


class OpenClawReader(Reader):
    """`state` holds the open turn's audience and kind, which its replies and tool results take."""

    name = "openclaw"

    def __init__(self, context: Context, state: Json) -> None:
        super().__init__(context, state)
        self.calls = Calls(state)
        self.branches = Branches(state)
        self.children: Json = state.setdefault("children", {})  # the audience that spawned each subagent
        self.session = replace(context.session, id=state.get("session", context.session.id))

    @staticmethod
    def recognises(record: Json) -> bool:
        if record.get("type") == "session":
            return "id" in record and "role" not in record
        return record.get("type") == "message" and isinstance(record.get("message"), dict) and "role" not in record

    def read(self, record: Json) -> Iterator[Entry]:
        kind = record.get("type")
        if kind == "session":
            self.session = replace(self.session, id=as_id(record.get("id")) or self.session.id)
            self.state["session"] = self.session.id
            if self.session.deleted:
                yield VisibilityChange(self.session.agent, (self.session.id,), "deleted")
        yield from self._follow_branch(record)
        if kind == "message":
            yield self._message(record, record["message"])
        elif kind == "custom_message":
            yield self._message(record, {"role": "custom", "content": record.get("content")})
        elif kind in ("compaction", "branch_summary"):
            yield self._summary(record)
        elif kind != "leaf" and kind not in _BOOKKEEPING:
            raise unknown("event type", kind)

    def miss_record(self) -> None:
        if self.state.get("audience", "").startswith("sender:") and self.state["kind"] == "main":
            self._open(audience_of(self.session.key, channel="unknown"))

    def _follow_branch(self, event: Json) -> Iterator[VisibilityChange]:
        kind, event_id, parent = event.get("type"), as_id(event.get("id")), as_id(event.get("parentId"))
        is_prompt = kind == "message" and event["message"].get("role") == "user"
        sessions = (*self.session.earlier, self.session.id)
        if kind == "leaf":
            parent = as_id(event["targetId"])
        is_aside = event.get("appendMode") == "side"
        replaces = is_prompt and not is_aside and self.branches.replaces_a_prompt(event_id, parent)
        if kind in ("leaf", "branch_summary") or replaces:
            yield from self.branches.rewind(parent, self.session.agent, sessions)
        self.branches.add(event_id, parent, is_prompt=is_prompt, is_tip=kind != "leaf" and not is_aside)

    def _new(self, event: Json, role: str, text: str) -> Message:
        session, source_id = self.session, as_id(event.get("id"))
        message = Message(
            session=session.id,
            role=role,
            text=text,
            time=self.first_time(event.get("timestamp"), event.get("message", {}).get("timestamp")),
            source_id=source_id,
            parent_source_id=as_id(event.get("parentId")),
            agent=session.agent,
            session_key=session.key,
            first_session=session.earlier[0] if session.earlier else "",
            visibility="deleted" if session.deleted else "current",
        )
        if source_id and message.time and RANDOM_ID.fullmatch(source_id):
            message.scope = message.time.isoformat()  # eight digits alone would collide
        return message

    def _message(self, event: Json, body: Json) -> Message:
        role = body.get("role")
        text, detail, calls = split_content(body.get("content"))
        message = self._new(event, str(role), text)
        message.detail = detail
        self.calls.add(*calls)
        if role == "user":
            self._start_turn(message, body)
        elif role == "assistant":
            self._reply(message, body)
        elif role in ("toolResult", "tool", "bashExecution"):
            self._tool_result(message, body)
        elif role in ("custom", "hookMessage"):
            self._custom(message, body.get("details") or {})
        elif role != "system":
            raise unknown("role", role)
        if "audience" not in self.state:  # the transcript starts in the middle of a turn
            self._open(self._audience(message, channel=self.session.channel))
        message.audience, message.conversation_kind = self.state["audience"], self.state["kind"]
        if body.get("model") == "delivery-mirror":  # sent from another session, so it answers no turn here
            message.audience = self.state["sole_audience"]
            message.conversation_kind = conversation_kind_of(self.session.key)
        if message.conversation_kind == "heartbeat":
            message.cleaned = ""
        return message

    def _start_turn(self, message: Message, body: Json) -> None:
        trigger = trigger_of(body, message.text)
        if self.session.parent_key and conversation_kind_of(self.session.key) == "subagent":
            trigger = trigger or "subagent"
        if not trigger:
            self._start_persons_turn(message, body)
            return
        message.role, message.cleaned = "system", machine_task(message.text)
        if trigger == "subagent" and not self.session.key:
            self._open(NOBODY, kind="subagent")
        elif trigger == "relay":
            self._open(self._relayed_audience(message, str((body.get("provenance") or {}).get("sourceSessionKey"))))
        elif trigger == "system" and "audience" in self.state:
            self._open(self.state["sole_audience"])
        else:
            kind = conversation_kind_of(self.session.key, trigger=trigger)
            self._open(self._audience(message, trigger=trigger), kind)

    def _start_persons_turn(self, message: Message, body: Json) -> None:
        sender = sender_of(body, message.text, self.session.channel)
        who: Json = {"channel": sender.channel, "sender_id": sender.id, "sender_is_owner": sender.is_owner}
        if sender.group is not None and not self.session.key:
            self._open(f"group:{sender.group}" if sender.group else NOBODY, kind="group")
        else:
            self._open(self._audience(message, **who))
        message.speaker = sender.name
        message.by_owner = self.state["audience"] == OWNER or (
            self.state["kind"] == "group" and is_owner(**who, owner_ids=self.context.owner_ids)
        )

    def _reply(self, message: Message, body: Json) -> None:
        if body.get("model") == "gateway-injected":
            message.cleaned = ""
        run = str((body.get("__openclaw") or {}).get("runId"))
        if run.startswith("announce:"):  # a subagent's result, which starts a turn with no prompt
            self._open(self._relayed_audience(message, run))

    def _tool_result(self, message: Message, body: Json) -> None:
        message.role = "tool"
        if body["role"] == "bashExecution":
            self.calls.add(Call("bash", "bash", body.get("command")))
            message.text = f"$ {body.get('command')}\n{body.get('output')}"
            body = {"toolCallId": "bash"}
        message.tool, echoes = self.calls.result_of(body.get("toolCallId"), body.get("toolName"))
        message.cleaned = "" if echoes else None
        if "spawn" in (message.tool or "") and (child := _CHILD_KEY.search(message.text)):
            keep_recent(self.children, child[0], self.state.get("audience", NOBODY))

    def _custom(self, message: Message, details: Json) -> None:
        """Context that OpenClaw injected, or its trace of a nested call, whose result follows as a message."""
        message.role, message.cleaned = "system", ""
        if "toolName" in details:
            message.role, message.tool = "tool", str(details["toolName"])
            call = Call(str(details.get("parentToolCallId")), message.tool, details.get("input"))
            message.detail = f"{call}\n{json.dumps(details.get('result'), ensure_ascii=False)}"
            if not self.calls.result_of(call.id)[1]:
                self.calls.add(call)

    def _summary(self, event: Json) -> Message:
        message = self._new(event, "summary", str(event.get("summary") or ""))
        # It covers every earlier turn, so no single one of several audiences may see it.
        message.audience = self.state.get("sole_audience") or self._audience(message, channel=self.session.channel)
        message.conversation_kind = conversation_kind_of(self.session.key)
        if event["type"] == "branch_summary":
            message.cleaned = ""  # it retells what was retracted
        return message

    def _open(self, audience: str, kind: str | None = None) -> None:
        self.state["audience"] = audience
        self.state["kind"] = kind or conversation_kind_of(self.session.key)
        if self.state.setdefault("sole_audience", audience) != audience:
            self.state["sole_audience"] = NOBODY

    def _audience(self, message: Message, **turn: object) -> str:
        if conversation_kind_of(self.session.key) == "subagent":
            began = self.session.created_at or message.time
            inherited = self.state.get("audience") or (began and self.context.parent_audience(self.session, began))
            return inherited or NOBODY
        return audience_of(self.session.key, owner_ids=self.context.owner_ids, **turn)  # type: ignore[arg-type]

    def _relayed_audience(self, message: Message, origin: str) -> str:
        """The audience of the turn that spawned the subagent; nobody's if that is in doubt."""
        if conversation_kind_of(self.session.key) != "main":
            return self._audience(message)
        if (child := _CHILD_KEY.search(origin)) and child[0] in self.children:
            return str(self.children[child[0]])
        spawners = set(self.children.values()) if origin == "None" or child else set()
        return str(spawners.pop()) if len(spawners) == 1 else NOBODY
