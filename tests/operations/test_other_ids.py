import pytest

from tests.support.calls import call_tool
from tests.support.stored import keep, say
from trident import Memory
from trident.errors import NotFoundError


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("field", ["id", "source_id"])
def test_forgetting_a_message_says_what_to_do_instead(home, field, hard):
    stating, other = say(home, "I like tea", "How are you?")
    tea = keep(home, "I like tea", said_in=stating)
    with pytest.raises(NotFoundError, match=f"is a message, not a memory.*{tea.id}"):
        Memory(home).forget(stating[field], hard=hard)
    with pytest.raises(NotFoundError, match=r"is a message, not a memory.*--matching"):
        Memory(home).forget(other[field], hard=hard)


def test_another_audience_does_not_learn_that_the_message_exists(home):
    [message] = say(home, "I like tea")
    with pytest.raises(NotFoundError, match="No memory has"):
        call_tool(home, "memory_forget", {"memoryId": message["id"]}, audience="sender:7")
