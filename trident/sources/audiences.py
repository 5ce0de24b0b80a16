"""Whose turn it is in OpenClaw, judged from the session key and the sender."""

import re
from collections.abc import Collection

from trident.audience import NOBODY, OWNER

# The owner's own ways in, and OpenClaw's names for turns that it starts itself.
LOCAL_CHANNELS = {"", "webchat", "cli", "tui", "internal", "heartbeat", "cron", "cron-event", "exec-event"}

_AGENT = re.compile(r"^agent:[^:]+:")
_GROUP = re.compile(r"(?:^|:)(?:group|channel|room):(.+?)(?::(?:thread|topic):.*)?$")
_DIRECT = re.compile(r"(?:^|:)(?:direct|dm):(.+?)(?::(?:thread|topic):.*)?$")


def audience_of(
    session_key: str,
    *,
    channel: str | None = None,
    sender_id: str | None = None,
    sender_is_owner: bool | None = None,
    owner_ids: Collection[str] = (),
    parent_audience: str | None = None,
    trigger: str | None = None,
) -> str:
    """`trigger` is "heartbeat" or "cron" for such turns. A subagent whose parent is unknown has no audience."""
    key = _AGENT.sub("", session_key)
    if key.startswith("subagent:"):
        return parent_audience or NOBODY
    if key.startswith("hook:"):
        return NOBODY
    if group := _GROUP.search(key):
        return f"group:{group[1]}"
    if direct := _DIRECT.search(key):
        sender_id = sender_id or direct[1]
        channel = channel or key[: direct.start()].partition(":")[0]
    elif key.startswith("cron:") or trigger in ("heartbeat", "cron"):
        return OWNER
    if is_owner(channel=channel, sender_id=sender_id, sender_is_owner=sender_is_owner, owner_ids=owner_ids):
        return OWNER
    return f"sender:{sender_id}" if sender_id else NOBODY


def is_owner(
    *, channel: str | None, sender_id: str | None, sender_is_owner: bool | None, owner_ids: Collection[str]
) -> bool:
    """An owner's id is written bare, or with its channel: "telegram:4711"."""
    if sender_is_owner:
        return True
    if not sender_id:
        return (channel or "").lower() in LOCAL_CHANNELS
    names = {sender_id.lower(), f"{channel}:{sender_id}".lower()}
    return any(owner.lower() in names for owner in owner_ids)


def conversation_kind_of(session_key: str, *, trigger: str | None = None) -> str:
    key = _AGENT.sub("", session_key)
    if key.startswith("subagent:"):
        return "subagent"
    if trigger == "heartbeat":
        return "heartbeat"
    if trigger == "cron" or key.startswith("cron:"):
        return "cron"
    return "group" if _GROUP.search(key) else "main"
