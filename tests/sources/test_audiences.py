import pytest

from trident.sources.audiences import audience_of, conversation_kind_of

TELEGRAM = {"channel": "telegram"}


@pytest.mark.parametrize(
    ("key", "turn", "audience", "kind"),
    [
        ("main", {}, "owner", "main"),
        ("main", TELEGRAM, "none", "main"),
        ("main", TELEGRAM | {"sender_id": "7"}, "sender:7", "main"),
        ("main", TELEGRAM | {"sender_id": "7", "sender_is_owner": True}, "owner", "main"),
        ("main", TELEGRAM | {"sender_id": "7", "owner_ids": ["telegram:7"]}, "owner", "main"),
        ("main", TELEGRAM | {"sender_id": "7", "owner_ids": ["discord:7"]}, "sender:7", "main"),
        ("main", TELEGRAM | {"trigger": "heartbeat"}, "owner", "heartbeat"),
        ("telegram:direct:7", {}, "sender:7", "main"),
        ("telegram:group:-1:topic:4", {"sender_is_owner": True}, "group:-1", "group"),
        ("matrix:room:!a:example.org", {}, "group:!a:example.org", "group"),
        ("cron:job:run:1", TELEGRAM, "owner", "cron"),
        ("hook:1", {}, "none", "main"),
        ("subagent:1", {"parent_audience": "group:-1"}, "group:-1", "subagent"),
        ("subagent:1", {}, "none", "subagent"),
    ],
)
def test_who_a_turn_belongs_to(key, turn, audience, kind):
    assert audience_of(f"agent:main:{key}", **turn) == audience
    assert conversation_kind_of(f"agent:main:{key}", trigger=turn.get("trigger")) == kind
