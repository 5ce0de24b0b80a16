"""What an agent's host says about a turn, and the audience that follows from it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from trident.audience import MAIN_AGENT, NOBODY, OWNER, Caller
from trident.home import Home
from trident.sources.audiences import LOCAL_CHANNELS, audience_of, conversation_kind_of, is_owner
from trident.sources.claims import Claim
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
    shared_with_groups: bool | None = None  # groups are routed into the main session; OpenClaw's plugin always says

    @property
    def kind(self) -> str:
        return conversation_kind_of(self.session, trigger=self.trigger)

    @property
    def is_local(self) -> bool:
        return (self.channel or "").lower() in LOCAL_CHANNELS

    def caller(self, home: Home) -> Caller:
        return Caller(self.agent, self._as_meant()._audience(home.settings.owner.ids))

    def claim(self, home: Home) -> Claim:
        """Whose its words are. In a group, they are the owner's only if the sender is known to be."""
        turn, audience = self._as_meant(), self.caller(home).audience
        by_owner = audience == OWNER
        if self.kind == "group" and not (self.relayed or turn._is_denied) and (self.sender_id or self.sender_is_owner):
            by_owner = is_owner(
                channel=self.channel,
                sender_id=self.sender_id,
                sender_is_owner=self.sender_is_owner,
                owner_ids=home.settings.owner.ids,
            )
        return Claim(self.agent, audience, by_owner)

    def _as_meant(self) -> "Turn":
        """OpenClaw's false denies nothing. It says that of local clients and of senders in `owner.ids` too."""
        is_openclaws = self.shared_with_groups is not None and self.session.partition(":")[0] in ("agent", "global")
        return self._without_denials() if is_openclaws else self

    def _without_denials(self) -> "Turn":
        parent, source = (turn and turn._without_denials() for turn in (self.parent, self.source))
        return replace(self, sender_is_owner=self.sender_is_owner or None, parent=parent, source=source)

    @property
    def _is_denied(self) -> bool:
        """A heartbeat or a cron job has no sender of whom that could be said."""
        return self.sender_is_owner is False and bool(self.sender_id or self.kind not in ("heartbeat", "cron"))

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
        if audience == OWNER and self._is_denied:
            return f"sender:{self.sender_id}" if self.sender_id else NOBODY
        if audience != OWNER or not sender:
            return audience
        if self.shared_with_groups and not self.is_local and ":direct:" not in self.session:
            return NOBODY
        # A subagent's session can be bound to a thread in which others write.
        vouched = self.sender_is_owner or bool(self.parent and self.parent.sender_id == sender)
        by_owner = is_owner(channel=self.channel, sender_id=sender, sender_is_owner=vouched, owner_ids=owner_ids)
        return OWNER if by_owner else NOBODY
