"""Reads OpenClaw's configuration: who owns it, and who else can reach its agents."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from trident.connect.record import value_at
from trident.sources.audiences import is_owner

Config = dict[str, Any]

_NOT_CHANNELS = ("defaults", "modelByChannel")
_GROUP_LISTS = ("groups", "guilds", "channels", "rooms", "teams", "groupAllowFrom")


class Account(NamedTuple):
    channel: str
    settings: Config  # the channel's, overridden by the account's own

    @property
    def dm_policy(self) -> str:
        return str(self.settings.get("dmPolicy") or value_at(self.settings, ["dm", "policy"]) or "pairing")

    @property
    def senders(self) -> list[str]:
        listed = self.settings.get("allowFrom") or value_at(self.settings, ["dm", "allowFrom"]) or ()
        return [str(sender).removeprefix(f"{self.channel}:") for sender in listed]

    def lets_others_write(self, owner_ids: Collection[str]) -> bool:
        others = (
            not is_owner(channel=self.channel, sender_id=sender, sender_is_owner=None, owner_ids=owner_ids)
            for sender in self.senders
        )
        return self.dm_policy == "open" or (self.dm_policy != "disabled" and any(others))

    @property
    def joins_groups(self) -> bool:
        policy = self.settings.get("groupPolicy")
        return policy == "open" or (policy != "disabled" and any(map(self.settings.get, _GROUP_LISTS)))


def accounts(config: Config) -> Iterator[Account]:
    defaults = value_at(config, ["channels", "defaults"]) or {}
    for name, channel in (config.get("channels") or {}).items():
        if name not in _NOT_CHANNELS and isinstance(channel, dict) and channel.get("enabled") is not False:
            overrides: list[Config] = [{}, *(channel.get("accounts") or {}).values()]
            for account in overrides:
                if account.get("enabled") is not False:
                    yield Account(name, defaults | channel | account)


def named_owners(config: Config) -> list[str]:
    """Being allowed to write to the agent does not make a sender its owner."""
    return [str(owner) for owner in value_at(config, ["commands", "ownerAllowFrom"]) or () if "*" not in str(owner)]


def listed_senders(config: Config) -> list[str]:
    found = (f"{each.channel}:{sender}" for each in accounts(config) for sender in each.senders if sender != "*")
    return list(dict.fromkeys(found))


def only_owner_can_write(config: Config, owner_ids: Collection[str]) -> bool:
    """Not so with pairing, which lets others in later, nor while no channel has been set up."""
    found = list(accounts(config))
    return bool(found) and not any(each.dm_policy == "pairing" or each.lets_others_write(owner_ids) for each in found)


def agents_open_to_others(config: Config, owner_ids: Collection[str], default_agent: str) -> set[str]:
    """Whatever no binding takes goes to the default agent."""
    channels = {each.channel for each in accounts(config) if each.lets_others_write(owner_ids) or each.joins_groups}
    bindings = [each for each in config.get("bindings") or () if value_at(each, ["match", "channel"]) in channels]
    return {default_agent, *(str(each.get("agentId")).lower() for each in bindings)} if channels else set()
