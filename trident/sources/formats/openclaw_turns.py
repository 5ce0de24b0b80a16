"""Who started a turn in OpenClaw: a person on some channel, or OpenClaw itself."""

import json
import re
from typing import NamedTuple

from trident.sources.cleaning import is_heartbeat, unwrap, without_blocks
from trident.sources.formats.reader import Json, as_id

_MACHINE_TEXT = re.compile(
    r"(?P<cron>\[cron:[^\]\n]*\])|(?P<subagent>\[Subagent Context\])|(?P<relay>\[System Message\])"
    r"|(?P<system>A new session was started via /|Pre-compaction memory flush)"
)
_TASK = re.compile(r"^\[Subagent Task\]:?", re.MULTILINE)
_BOILERPLATE = re.compile(r"\n(?:Current time: |Stats: runtime |Begin\. Execute the assigned task)")
# Only the blocks at the very start are OpenClaw's. Later ones are whatever the sender typed.
_ENVELOPES = re.compile(
    r"(?:\s*+(?:System: \[[^\n]*+|\[[A-Z][a-z]{2} \d{4}-[^\]\n]{0,50}\]))*+\s*+"
    r"(?:Conversation info[^\n]*\n```json\n(?P<conversation>[^`]*)```\s*+)?"
    r"(?:Sender[^\n]*\n```json\n(?P<sender>[^`]*)```)?"
)
LOCAL_CLIENTS = ("openclaw-control-ui", "openclaw-tui", "gateway-client", "webchat", "webchat-ui", "cli")
_GROUP_ID = re.compile(r"(?:\bid:|^)([^\s]+)(?: topic:\S+)?$")


class Sender(NamedTuple):
    channel: str
    id: str | None
    name: str
    is_owner: bool
    group: str | None  # as the envelope names it


def trigger_of(message: Json, text: str) -> str | None:
    """heartbeat, cron, subagent, relay (from another session) or system. None for a person's turn."""
    provenance = message.get("provenance") or {}
    if provenance.get("kind") == "internal_system":
        return tool if (tool := provenance.get("sourceTool")) in ("heartbeat", "cron") else "system"
    if provenance.get("kind") == "inter_session":
        return "relay"
    if _metadata(message).keys() & {"senderId", "transport"} or _envelope(text):  # anybody can type a machine's words
        return None
    said = unwrap(text)
    if is_heartbeat(said):
        return "heartbeat"
    return machine.lastgroup if (machine := _MACHINE_TEXT.match(said)) else None


def machine_task(text: str) -> str:
    """The task or the result in OpenClaw's own prompt, without the instructions around it."""
    said = _TASK.split(unwrap(text), maxsplit=1)[-1]
    if (machine := _MACHINE_TEXT.match(said)) and not machine["system"]:
        said = said[machine.end() :]
    return _BOILERPLATE.split(said, maxsplit=1)[0]


def sender_of(message: Json, text: str, session_channel: str) -> Sender:
    metadata = _metadata(message)
    transport = metadata.get("transport") or {}
    channel = str(transport.get("channel") or ("" if transport.get("clients") else session_channel))
    envelope = {} if transport or "senderId" in metadata else _envelope(text)
    sender_id = as_id(metadata.get("senderId") or envelope.get("sender_id") or envelope.get("id"))
    sender_id = sender_id or as_id(envelope.get("sender") or envelope.get("e164"))
    if sender_id in LOCAL_CLIENTS:
        sender_id, channel = None, ""
    elif not sender_id and not channel and (envelope or metadata.get("senderName")):
        channel = "unknown"
    name = metadata.get("senderName") or envelope.get("name") or envelope.get("label") or sender_id or ""
    group = None
    if envelope.get("is_group_chat") or envelope.get("group_subject") or envelope.get("group_channel"):
        label = _GROUP_ID.search(str(envelope.get("conversation_label", ""))[:200])
        group = label[1] if label else ""
    return Sender(channel, sender_id, str(name), metadata.get("senderIsOwner") is True, group)


def _metadata(message: Json) -> Json:
    beside = {key: value for key, value in message.items() if key.startswith("sender")}
    return beside | dict(message.get("__openclaw") or {})


def _envelope(text: str) -> Json:
    found: Json = {}
    if "```json" in text and (blocks := _ENVELOPES.match(without_blocks(text.replace("\r\n", "\n")))):
        for block in filter(None, (blocks["sender"], blocks["conversation"])):
            try:
                found |= json.loads(block)
            except (ValueError, TypeError):
                found["unreadable"] = True
    return found
