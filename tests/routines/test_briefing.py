from datetime import UTC, datetime

from trident import Memory
from trident.routines.briefing import compose_briefing


def test_only_what_is_still_open_falls_due(home, clock):
    clock.time = datetime(2027, 1, 6, 9, tzinfo=UTC)
    for text in (
        "The game on January 9 is cancelled due to rain.",
        "The invoice was due January 4 and I paid it.",
        "The outage on January 3 was due to a bad deploy.",
        "The report is due to Sam on Friday.",
    ):
        Memory(home).remember(text)
    [line] = compose_briefing(home, "main").split("\n\n")[1].splitlines()
    assert line.startswith("- 2027-01-08, due in 2 days: The report")
