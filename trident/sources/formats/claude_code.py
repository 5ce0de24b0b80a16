"""Claude Code's transcripts, from ~/.claude/projects."""

import re
from collections.abc import Iterator
from dataclasses import replace

from trident.sources.formats.branches import Branches
from trident.sources.formats.content import Calls, split_content
from trident.sources.formats.reader import RANDOM_ID, Context, Json, Reader, as_token, unknown
from trident.sources.messages import Entry, Message, VisibilityChange

_BOOKKEEPING = re.compile(
    r"system|attachment|summary|progress|(?:permission-)?mode|queue-operation|file-history-\w+|agent-\w+|\w+-title"
    r"|last-prompt|\w+-link|started|result|relocated|worktree-state|bridge-session|atis-latch|tag"
    r"|api-request(?:-\w+)?|cost-state"
)
_COMMAND_ARGUMENTS = re.compile(r"</?command-args>")
_NOT_TYPED = ("task-notification", "peer", "coordinator", "channel", "auto-continuation")


class ClaudeCodeReader(Reader):
    name = "claude-code"

    def __init__(self, context: Context, state: Json) -> None:
        super().__init__(context, state)
        self.calls = Calls(state)
        self.branches = Branches(state)

    @staticmethod
    def recognises(record: Json) -> bool:
        marks = ("parentUuid", "sessionId", "leafUuid", "isSnapshotUpdate")
        return "type" in record and "role" not in record and any(mark in record for mark in marks)

    def read(self, record: Json) -> Iterator[Entry]:
        kind = str(record.get("type"))
        if kind in ("user", "assistant"):
            self.state.setdefault("session", as_token(record.get("sessionId")) or self.context.session.id)
            messages = list(self._messages(record))
        elif _BOOKKEEPING.fullmatch(kind):
            messages = list(self._queued_prompt(record))
        else:
            raise unknown("record type", kind)
        is_prompt = kind == "user" and any(message.by_owner for message in messages)
        yield from self._follow_branch(record, is_prompt)
        yield from messages

    def _follow_branch(self, record: Json, is_prompt: bool) -> Iterator[VisibilityChange]:
        agent, sessions = self.context.session.agent, (self._session(record),)
        event = as_token(record.get("uuid"))
        parent = as_token(record.get("parentUuid") or record.get("logicalParentUuid"))
        if is_prompt and self.branches.replaces_a_prompt(event, parent):
            yield from self.branches.rewind(parent, agent, sessions)
        if not record.get("isSidechain"):
            self.branches.add(event, parent, is_prompt=is_prompt)
        if replaced := record.get("supersedesUuids") or record.get("retractedMessageUuids"):
            yield VisibilityChange(agent, sessions, "retracted", tuple(map(str, replaced)))

    def _session(self, record: Json) -> str:
        return str(self.state.get("session") or record.get("sessionId") or self.context.session.id)

    def _new(self, record: Json, role: str, content: object) -> Message:
        text, detail, calls = split_content(content)
        self.calls.add(*calls)
        source_id, session = as_token(record.get("uuid")), self._session(record)
        is_subagent = record.get("isSidechain") and record.get("agentId")
        return Message(
            session=session,
            role=role,
            text=text,
            detail=detail,
            time=self.first_time(record.get("timestamp")),
            source_id=source_id,
            parent_source_id=as_token(record.get("parentUuid")),
            agent=self.context.session.agent,
            first_session=f"{session}/{record['agentId']}" if is_subagent else "",
            conversation_kind="subagent" if record.get("isSidechain") else "main",
            scope="" if source_id and RANDOM_ID.fullmatch(source_id) else None,
        )

    def _messages(self, record: Json) -> Iterator[Message]:
        body = record["message"]
        content = body.get("content")
        if record["type"] == "assistant":
            is_notice = record.get("isApiErrorMessage") or body.get("model") == "<synthetic>"
            yield replace(self._new(record, "assistant", content), cleaned="" if is_notice else None)
            return
        parts = content if isinstance(content, list) else [content]
        results = [part for part in parts if isinstance(part, dict) and part.get("type") == "tool_result"]
        for result in results:
            tool, echoes = self.calls.result_of(result.get("tool_use_id"))
            yield replace(self._new(record, "tool", result), tool=tool, cleaned="" if echoes else None)
        if len(results) < len(parts):
            yield self._prompt(record, [part for part in parts if part not in results], record)

    def _queued_prompt(self, record: Json) -> Iterator[Message]:
        """What the user types while the agent works is recorded as an attachment only."""
        attachment = record.get("attachment") or {}
        if attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt":
            yield self._prompt(record, attachment.get("prompt"), attachment)

    def _prompt(self, record: Json, content: object, marks: Json) -> Message:
        message = self._new(record, "user", content)
        origin = (marks.get("origin") or {}).get("kind")
        if marks.get("isCompactSummary"):
            message.role = "summary"
        elif marks.get("isMeta") or origin in _NOT_TYPED:
            message.role, message.cleaned = "system", ""
        else:
            message.by_owner = origin == "human" or not record.get("isSidechain")
            message.cleaned = _COMMAND_ARGUMENTS.sub("", message.text)
        return message
