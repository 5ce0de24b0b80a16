import pytest

from trident.turns.turn import Turn

MAIN, CHILD = "agent:main:main", "agent:main:subagent:1"
LOCAL = Turn(session=MAIN)
STRANGERS = Turn(session="agent:main:telegram:direct:222", channel="telegram", sender_id="222")
GROUPS = Turn(session="agent:main:telegram:group:-5", channel="telegram", sender_id="111", sender_is_owner=True)
OWNERS = Turn(session=MAIN, channel="telegram", sender_id="111")


@pytest.mark.parametrize(
    ("turn", "audience"),
    [
        (LOCAL, "owner"),
        (OWNERS, "owner"),
        (STRANGERS, "sender:222"),
        (GROUPS, "group:-5"),
        (Turn(), "none"),
        (Turn(session=MAIN, channel="telegram"), "none"),
        (Turn(session=MAIN, channel="telegram", sender_id="222"), "sender:222"),
        (Turn(session=MAIN, channel="discord", sender_id="111"), "sender:111"),
        (Turn(session=MAIN, channel="discord", sender_id="7", sender_is_owner=True), "owner"),
        (Turn(session=MAIN, channel="webchat", sender_id="openclaw-control-ui"), "owner"),
        (Turn(session=MAIN, channel="irc", sender_id="cli"), "sender:cli"),
        (Turn(session=MAIN, channel="telegram", trigger="heartbeat"), "owner"),
        (Turn(session="agent:main:hook:1"), "none"),
        (Turn(session=MAIN, channel="telegram", sender_id="111", shared_with_groups=True), "none"),
        (Turn(session=CHILD), "none"),
        (Turn(session=CHILD, parent=OWNERS), "owner"),
        (Turn(session=CHILD, parent=Turn(session=CHILD, parent=GROUPS)), "group:-5"),
        (Turn(session=CHILD, parent=OWNERS, channel="discord", sender_id="222"), "none"),
        (Turn(session="agent:main:dashboard:1", parent=STRANGERS), "none"),
        (Turn(session=MAIN, relayed=True), "none"),
        (Turn(session=MAIN, relayed=True, source=STRANGERS), "none"),
        (Turn(session=MAIN, relayed=True, source=Turn(session=CHILD, parent=LOCAL)), "owner"),
    ],
)
def test_the_audience_is_nobodys_wherever_the_facts_leave_doubt(configure, turn, audience):
    assert turn.caller(configure('owner.ids = ["telegram:111"]')).audience == audience
