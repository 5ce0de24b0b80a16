"""A month of heartbeats, briefings and reflections, from what was really said."""

from datetime import UTC, datetime

from tests.support.calls import learn
from tests.support.stored import current_memories, keep
from trident import Memory
from trident.markdown.notes import ingest_notes
from trident.notify import take_unread
from trident.routines.briefing import send_briefing
from trident.routines.heartbeat import heartbeat
from trident.routines.reflection import reflect

SAID = {
    2: [
        "The grant report is due on 12 March.",
        "My passport renewal form is due on 20 March.",
        "I applied for the data engineer role at Tessellate today.",
        "We decided to use SQLite for the Kestrel importer.",
    ],
    9: ["The grant report is now due on 17 March."],
    27: ["I bought 40 shares of ASML at 610 today."],
}


def test_a_simulated_month(home, clock, transcript):
    priorities = home.workspace("main") / "HEARTBEAT.md"
    priorities.parent.mkdir(parents=True)
    priorities.write_text("# Priorities\n\n- [ ] Get the grant in\n- [x] Book the dentist\n")
    alerts, briefings = [], {}
    for day in range(2, 32):
        clock.time = datetime(2026, 3, day, 6, tzinfo=UTC)
        heartbeat(home)
        send_briefing(home)
        clock.advance(hours=4)
        if day in SAID:
            learn(home, transcript(*SAID[day], name=f"day-{day}", start=clock.time))
        if day == 16:
            Memory(home).done(next(m.id for text, m in current_memories(home).items() if "grant" in text))
        clock.advance(hours=6)
        heartbeat(home)
        if clock.time.weekday() == 4:
            reflect(home)
        for notice in take_unread(home, "main"):
            title, _, body = notice.removeprefix("# ").partition("\n\n")
            if title.startswith("Briefing"):
                briefings[day] = body
            else:
                alerts.append((day, title, next(w for w in ("grant", "passport", "Tessellate", "ASML") if w in body)))

    assert alerts == [
        (9, "Follow up on job leads", "Tessellate"),
        (15, "Deadline urgent", "grant"),  # not on the 10th, since it had moved by then
        (18, "Deadline urgent", "passport"),
        (21, "Deadline overdue", "passport"),
        *[(day, "Positions and trades to review", "ASML") for day in (27, 30, 31)],  # not at the weekend
    ]
    assert sorted(briefings) == list(range(2, 32))
    assert "due in 9 days" in briefings[3]
    assert "SQLite" in briefings[3]
    assert "SQLite" not in briefings[4]
    assert "Get the grant in" in briefings[4]
    assert "dentist" not in briefings[4]
    assert "grant report" not in briefings[17]
    assert "6 days overdue" in briefings[26]
    assert "passport" not in briefings[27]

    weeks = {path.stem: path.read_text() for path in home.workspace("main").glob("memory/reflections/*.md")}
    assert "SQLite" in weeks["2026-W10"]
    assert "grant report" in weeks["2026-W12"].partition("## Done")[2]
    assert "passport" in weeks["2026-W13"].partition("## Expired")[2]

    before = Memory(home).stats()
    ingest_notes(home, {})
    learn(home, transcript("ok", name="last"))
    after = Memory(home).stats()
    assert (after["memories"], after["notes"]) == (before["memories"], 1)  # HEARTBEAT.md is the one note


def test_a_domain_of_the_users_own_is_followed_up(configure, clock):
    home = configure('[heartbeat.domains.invoices]\nwords = ["Invoice"]\nfollow_up_days = 14')
    keep(home, "I sent invoice 2231 to Brandt", kind="fact")
    keep(home, "Halcyon rejected my application", kind="job")
    keep(home, "I sent an invoice too", kind="fact", audience="group:1", origin="other")
    clock.advance(days=8)
    heartbeat(home)
    assert take_unread(home, "main") == []
    clock.advance(days=6)
    heartbeat(home)
    [notice] = take_unread(home, "main")
    assert notice.startswith("# Follow up on invoices\n\n- 2026-03-24, due today: I sent invoice 2231 to Brandt")
