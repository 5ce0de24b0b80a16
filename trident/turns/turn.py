"""What an agent's host says about a turn, and the audience that follows from it."""

from collections.abc import Collection
from dataclasses import dataclass

from trident.audience import MAIN_AGENT, NOBODY, OWNER, Caller
from trident.home import Home
from trident.sources.audiences import LOCAL_CHANNELS, audience_of, conversation_kind_of, is_owner
from trident.sources.formats.openclaw_turns import LOCAL_CLIENTS


@dataclass(frozen=True, kw_only=True)
class Turn:
    agent: str = MAIN_AGENT
    session: str = ""  # OpenClaw's session key, or another host's session id
    channel: str | None = None
    sender_id: str | None = None
    sender_is_owner: bool | None = None
    trigger: str | None = None
    parent: "Turn | None" = None  # the turn that spawned this session
    relayed: bool = False  # another session sent the prompt, and may get the reply
    source: "Turn | None" = None  # that session's latest turn
    shared_with_groups: bool = False  # groups are routed into the main session

    @property
    def kind(self) -> str:
        return conversation_kind_of(self.session, trigger=self.trigger)

    @property
    def is_local(self) -> bool:
        return (self.channel or "").lower() in LOCAL_CHANNELS

    def caller(self, home: Home) -> Caller:
        return Caller(self.agent, self._audience(home.settings.owner.ids))

    def _audience(self, owner_ids: Collection[str]) -> str:
        """Nobody's, wherever the facts are missing or disagree."""
        if not self.session:
            return NOBODY
        parent = self.parent._audience(owner_ids) if self.parent else None
        own = self._own_audience(owner_ids, parent)
        if self.relayed and self.kind == "main":
            return own if self.source and self.source._audience(owner_ids) == own else NOBODY
        return own if own != OWNER or parent in (None, OWNER) else NOBODY

    def _own_audience(self, owner_ids: Collection[str], parent: str | None) -> str:
        sender = None if self.is_local and self.sender_id in LOCAL_CLIENTS else self.sender_id
        audience = audience_of(
            self.session,
            channel=self.channel,
            sender_id=sender,
            sender_is_owner=self.sender_is_owner,
            owner_ids=owner_ids,
            parent_audience=parent,
            trigger=self.trigger,
        )
        if audience != OWNER or not sender:
            return audience
        if self.shared_with_groups and not self.is_local and ":direct:" not in self.session:
            return NOBODY
        # A subagent's session can be bound to a thread in which others write.
        vouched = self.sender_is_owner or bool(self.parent and self.parent.sender_id == sender)
        by_owner = is_owner(channel=self.channel, sender_id=sender, sender_is_owner=vouched, owner_ids=owner_ids)
        return OWNER if by_owner else NOBODY
