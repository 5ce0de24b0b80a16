"""Trident's own JSON Lines, which any framework can write."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pydantic import TypeAdapter, ValidationError

from trident.audience import NOBODY, OWNER
from trident.errors import TridentError
from trident.sources.claims import Claim
from trident.sources.dates import parse_time
from trident.sources.formats.content import Calls, split_content
from trident.sources.formats.reader import Context, Json, Reader, as_id, keep_recent, unknown
from trident.sources.messages import Message

_FIELDS = {
    "text": "content message body",
    "time": "timestamp createdat created datetime date ts",
    "session": "sessionid conversation conversationid thread threadid chatid",
    "id": "messageid uuid",
    "parent": "parentid",
    "speaker": "name author",
    "agent": "agentid",
    "tool": "toolname",
}
_ROLES = {
    "user": "user human owner",
    "assistant": "assistant ai bot model agent",
    "tool": "tool toolresult function",
    "system": "system developer",
    "summary": "summary",
}
_FIELD_BY_ALIAS = {alias: field for field, aliases in _FIELDS.items() for alias in aliases.split()}
_ROLE_BY_NAME = {name: role for role, names in _ROLES.items() for name in names.split()}
_KINDS = ("main", "cron", "subagent", "heartbeat", "group")
_BOOLEAN = TypeAdapter(bool)


class JsonLinesReader(Reader):
    name = "trident"

    def __init__(self, context: Context, state: Json) -> None:
        super().__init__(context, state)
        self.calls = Calls(state)
        self.open_turns: Json = state.setdefault("turns", {})  # by conversation, where a line named the audience

    @staticmethod
    def recognises(record: Json) -> bool:
        fields = _fields(record)
        return "role" in fields and "text" in fields

    def read(self, record: Json) -> Iterator[Message]:
        fields = _fields(record)
        try:
            role, stated = _role(fields), _audience(fields.get("audience"))
        except TridentError:
            self.miss_record()
            raise
        text, detail, _ = content = split_content(fields.get("text"))
        called = split_content(fields.get("toolcalls"))
        self.calls.add(*content.calls, *called.calls)
        session = as_id(fields.get("session"))
        message = Message(
            session=session or self.context.session.id,
            role=role,
            text=text,
            detail="\n".join(filter(None, (detail, called.detail))),
            source_id=as_id(fields.get("id")),
            parent_source_id=as_id(fields.get("parent")),
            agent=str(fields.get("agent") or "").strip() or self.context.session.agent,
            speaker=str(fields.get("speaker") or ""),
        )
        self._attribute(message, stated, fields)  # first, so that a turn whose time is refused still has its replies
        message.time = parse_time(fields["time"], self.context.zone) if fields.get("time") else None
        # Timed lines with no session are the same messages in whichever file they come.
        message.scope = f"{session or ('' if message.time else message.session)}\n{stated or OWNER}"
        yield message

    def miss_record(self) -> None:
        self.open_turns.update({name: NOBODY for name, audience in self.open_turns.items() if audience != OWNER})

    def follow_claim(self, message: Message, claim: Claim) -> None:
        """A line may say `owner` itself, so `_attribute` has weighed the claim."""

    def _attribute(self, message: Message, stated: str | None, fields: Json) -> None:
        conversation = f"{message.agent}\n{message.session}"
        claim = self.context.claim
        named = stated or (None if message.role == "user" else self.open_turns.get(conversation))
        message.audience = named or (claim.audience if claim else OWNER)
        if named and (claim or named != OWNER):
            keep_recent(self.open_turns, conversation, named, limit=10_000)
        else:
            self.open_turns.pop(conversation, None)
        kind = _plain(str(fields.get("conversationkind")))
        usual_kind = "group" if message.audience.startswith("group:") else "main"
        message.conversation_kind = kind if kind in _KINDS else usual_kind
        if message.role == "user":
            is_owner = message.audience == OWNER or message.speaker in self.context.owner_ids
            if claim and not named:  # the turn knows the sender, and anybody can choose a speaker's name
                is_owner = claim.by_owner
            message.by_owner = _by_owner(fields.get("byowner"), is_owner)
        elif message.role == "tool":
            message.tool, echoes = self.calls.result_of(fields.get("toolcallid"), fields.get("tool") or message.speaker)
            message.cleaned = "" if echoes else None
        if kind == "heartbeat":
            message.cleaned = ""


def _fields(record: Json) -> Json:
    fields = {_plain(key): value for key, value in record.items()}
    for alias in sorted(fields.keys() & _FIELD_BY_ALIAS.keys(), key=list(_FIELD_BY_ALIAS).index):
        if fields.get(_FIELD_BY_ALIAS[alias]) in (None, ""):
            fields[_FIELD_BY_ALIAS[alias]] = fields[alias]
    return fields


@lru_cache(256)
def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _role(fields: Json) -> str:
    if "role" not in fields or not ("text" in fields or "toolcalls" in fields):
        raise TridentError("A message needs `role`, and `text` or `content`.")
    if role := _ROLE_BY_NAME.get(_plain(str(fields["role"]))):
        return role
    raise TridentError(f"{unknown('role', fields['role'])} Use user, assistant, tool or system.")


def _by_owner(value: object, default: bool) -> bool:
    if value is None or not (written := str(value).strip()):
        return default
    try:
        return _BOOLEAN.validate_python(written if isinstance(value, str) else value)
    except ValidationError:
        raise TridentError("`by_owner` is neither true nor false.") from None


def _audience(value: object) -> str | None:
    if not (written := str(value or "").strip()):
        return None
    kind, _, name = (part.strip() for part in written.partition(":"))
    if written.lower() in (OWNER, NOBODY):
        return written.lower()
    if kind.lower() in ("group", "sender") and name:
        return f"{kind.lower()}:{name}"
    raise TridentError("The audience is unknown. Use owner, group:<id> or sender:<id>.")
