import pytest

from trident.turns.injection import Prompt
from trident.turns.live import LiveTurns
from trident.turns.turn import Turn


class Host:
    """Plays an agent's host: it appends to a transcript, and calls the turns as the server does."""

    def __init__(self, home, transcript):
        self.home, self.transcript, self.turns, self.said = home, transcript, LiveTurns(), {}

    def before(self, prompt, turn=None, **fields):
        asked = Prompt(turn=turn or Turn(session="new"), prompt=prompt, **{"wait_ms": 600_000} | fields)
        return self.turns.before(self.home, asked)

    def says(self, *texts, session="chat", reply="", **shared):
        self.said.setdefault(session, []).extend(texts)
        path = self.transcript(*self.said[session], name=session, **shared)
        self.turns.after(self.home, Turn(session=session), path, reply)

    def settle(self):
        self.turns.finish()
        self.turns = LiveTurns()


@pytest.fixture
def host(home, transcript):
    host = Host(home, transcript)
    yield host
    host.turns.finish()
