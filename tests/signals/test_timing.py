from datetime import UTC, datetime

import pytest

from trident.signals.timing import resolve_dates

TUESDAY = datetime(2026, 3, 10, 9, tzinfo=UTC)

# What is expected to be added stands in square brackets.
CASES = [
    ("project", "We shipped yesterday[ (2026-03-09)].", None),
    ("project", "We shipped on Friday[ (2026-03-06)].", None),
    ("fact", "I moved here last year[ (2025)].", None),
    ("fact", "I start next month[ (2026-04)].", None),
    ("trade", "Bought 10 AAPL on Monday[ (2026-03-09)].", None),
    ("deadline", "The report is due Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "The report is due Friday, 20 March[ (2026-03-20)].", "2026-03-20"),
    ("deadline", "The report is due 2026-04-01.", "2026-04-01"),
    ("deadline", "The report is due in two weeks[ (2026-03-24)].", "2026-03-24"),
    ("deadline", "The report was due yesterday[ (2026-03-09)].", "2026-03-09"),
    ("deadline", "The report is due on 8 March[ (2026-03-08)].", "2026-03-08"),
    ("deadline", "Renew the visa by 5 January[ (2027-01-05)].", "2027-01-05"),
    ("deadline", "The launch moved from 14 March to 21 March[ (2026-03-21)].", "2026-03-21"),
    ("deadline", "Submit it by the end of March[ (2026-03-31)].", "2026-03-31"),
    ("deadline", "Submit it by the end of the month[ (2026-03-31)].", "2026-03-31"),
    ("deadline", "Rent is due on the 15th[ (2026-03-15)].", "2026-03-15"),
    ("deadline", "The demo is on Thursday next week[ (2026-03-19)].", "2026-03-19"),
    ("deadline", "报告下周五[ (2026-03-20)]截止", "2026-03-20"),
    ("deadline", "Der Bericht ist übermorgen[ (2026-03-12)] fällig.", "2026-03-12"),
    ("deadline", "I ordered it on Friday[ (2026-03-06)], so that's done.", None),
    ("job", "I applied to Birch today[ (2026-03-10)].", None),
    ("job", "Applied on Monday[ (2026-03-09)], follow up next Tuesday[ (2026-03-17)].", "2026-03-17"),
    ("job", "My interview is on 12 March[ (2026-03-12)].", "2026-03-12"),
    ("project", "Release day is Tuesday from now on.", None),
    ("preference", "Never deploy on Friday.", None),
    ("fact", "My birthday is on 3 May.", None),
    ("fact", "There's been no raise in two years.", None),
    ("project", "We shipped yesterday (2026-01-01).", None),
    ("fact", "We won the cup on Saturday[ (2026-03-07)].", None),
    ("fact", "Dad died on 3 October[ (2025-10-03)].", None),
    ("fact", "We moved to York on Saturday[ (2026-03-07)].", None),
    ("fact", "We put the house on the market on Friday[ (2026-03-06)].", None),
    ("fact", "I took Leo to get his jabs on Thursday[ (2026-03-05)].", None),
    ("fact", "Kids were off sick on Thursday[ (2026-03-05)] and Friday[ (2026-03-06)].", None),
    ("fact", "I've been vegan since Friday.", None),
    ("project", "The migration finished at 3am on Saturday[ (2026-03-07)].", None),
    ("project", "The report is based on the numbers Ana sent on Friday[ (2026-03-06)].", None),
    ("job", "My interview on Thursday[ (2026-03-05)] was a disaster.", None),
    ("job", "On Friday[ (2026-03-06)], I handed in my notice.", None),
    ("job", "I've got an interview on Thursday[ (2026-03-12)].", "2026-03-12"),
    ("deadline", "We're getting married on 3 October[ (2026-10-03)].", "2026-10-03"),
    ("deadline", "I need the report finished on Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "The meeting was moved to Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "The updated contract starts on 1 April[ (2026-04-01)].", "2026-04-01"),
    ("deadline", "Mohammed arrives on Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "I told Sam I'd send it on Friday[ (2026-03-13)].", "2026-03-13"),
    ("project", "The office is closed on Friday[ (2026-03-13)].", None),
    ("project", "We decided to launch on 3 April[ (2026-04-03)].", None),
    ("project", "We decided on Friday[ (2026-03-06)] to use Postgres.", None),
    # Causes, and what is over.
    ("deadline", "The game on 13 March[ (2026-03-13)] is cancelled due to rain.", None),
    ("deadline", "The outage on 3 March[ (2026-03-03)] was due to a bad deploy.", None),
    ("deadline", "It failed due to rain on 3 March[ (2026-03-03)].", None),
    ("deadline", "The invoice was due 4 March[ (2026-03-04)] and I paid it.", None),
    ("deadline", "The essay was due yesterday[ (2026-03-09)], handed it in today[ (2026-03-10)].", None),
    ("deadline", "The invoice due Friday, 20 March[ (2026-03-20)] has been paid.", None),
    ("deadline", "I cancelled the table for Friday[ (2026-03-13)].", None),
    ("job", "My interview on 12 March[ (2026-03-12)] got called off.", None),
    ("deadline", "The report is due to Sam on Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "She is due to arrive on Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "The launch moved to Friday[ (2026-03-13)] due to a bug.", "2026-03-13"),
    ("deadline", "The invoice was due 4 March[ (2026-03-04)] and I haven't paid it.", "2026-03-04"),
    ("deadline", "The invoice was due 4 March[ (2026-03-04)] and I paid half.", "2026-03-04"),
    ("deadline", "I paid the deposit and the balance is due Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "The report is due Friday[ (2026-03-13)] and I finished the slides.", "2026-03-13"),
    ("deadline", "Completed forms are due Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "The order is cancelled unless I pay by Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "Make sure the trial is cancelled by Friday[ (2026-03-13)].", "2026-03-13"),
    ("deadline", "Friday[ (2026-03-13)] is cancelled, the replay is on 20 March[ (2026-03-20)].", "2026-03-20"),
    # The day of the booking, or of what was booked.
    ("fact", "I bought tickets for the concert on 3 April[ (2026-04-03)].", None),
    ("fact", "I bought the tickets on 3 February[ (2026-02-03)].", None),
    ("fact", "I booked the dentist on Friday.", None),
    ("deadline", "I booked the dentist on Friday[ (2026-03-13)].", "2026-03-13"),
]


@pytest.mark.parametrize(("kind", "marked", "due_on"), CASES)
def test_dates_are_resolved_against_the_message(kind, marked, due_on):
    said = "".join(part.rpartition("]")[2] for part in marked.split("["))
    dated = resolve_dates(said, kind, TUESDAY, UTC)
    assert (dated.text, dated.due_on and dated.due_on.isoformat()) == (marked.replace("[", "").replace("]", ""), due_on)
