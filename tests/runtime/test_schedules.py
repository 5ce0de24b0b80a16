from datetime import UTC, datetime

import pytest

from trident.errors import TridentError
from trident.runtime.deployments import load_deployments
from trident.runtime.ledger import ledger, note_start
from trident.runtime.locks import WORKER_LOCK
from trident.runtime.overdue import overdue_jobs, run_overdue
from trident.runtime.period import read_period


def overdue(home):
    return [job.name for job in overdue_jobs(home)]


def test_schedules_are_in_the_users_time_zone(configure):
    home = configure('timezone = "America/New_York"')  # it is Tuesday, 08:00 there
    times = {name: job.next_run(home, home.now()) for name, job in load_deployments(home).items() if job.cron}
    assert {name: f"{time:%a %H:%M %Z}" for name, time in times.items()} == {
        "sync": "Tue 08:15 EDT",
        "heartbeat": "Tue 08:05 EDT",
        "decay": "Tue 12:10 EDT",
        "upkeep": "Wed 03:50 EDT",
        "backup": "Wed 04:20 EDT",
        "briefing": "Wed 06:00 EDT",
        "reflection": "Fri 16:00 EDT",
        "pre-update-snapshot": "Sun 02:00 EDT",
    }


def test_schedules_can_be_changed_added_and_switched_off(configure, monkeypatch):
    monkeypatch.setenv("TRIDENT_SCHEDULES__PRE_UPDATE_SNAPSHOT", "OFF")
    jobs = load_deployments(configure('[schedules]\nbackup = " 0  3 * * *"\nrebuild = "0 1 1 * *"\nbriefing = false'))
    crons = [jobs[name].cron for name in ("backup", "rebuild", "briefing", "pre-update-snapshot")]
    assert crons == ["0 3 * * *", "0 1 1 * *", None, None]


@pytest.mark.parametrize(
    ("line", "cause"),
    [('backups = "off"', "no deployment"), ('backup = "04:20"', "five fields"), ('backup = "61 4 * * *"', "minute")],
)
def test_a_bad_schedule_is_refused(configure, line, cause):
    with pytest.raises(TridentError, match=cause):
        load_deployments(configure(f"[schedules]\n{line}"))


def test_jobs_missed_during_a_sleep_are_due_once(home, clock):
    assert overdue(home) == []
    clock.advance(days=2)
    assert overdue(home) == ["sync", "backup", "upkeep", "heartbeat", "decay", "briefing"]
    for name in overdue(home):
        note_start(home, name)
    assert overdue(home) == []


def test_a_damaged_ledger_starts_afresh(home):
    note_start(home, "sync")
    (home.prefect / "ledger.json").write_text("{")
    assert overdue(home) == []


def test_without_a_worker_overdue_jobs_run_in_a_process_of_their_own(shared_prefect, configure, clock):
    clock.time = datetime.now(UTC)
    home = configure('[schedules]\nsummarise = "0 0 * * *"')
    with ledger(home) as entries:
        entries["summarise"].started = datetime(2026, 1, 1, tzinfo=UTC)
    before = {run["id"] for run in shared_prefect.runs("summarise")}

    assert run_overdue(home) == ["summarise"]
    assert run_overdue(home) == []
    assert [run["state_name"] for run in shared_prefect.runs("summarise") if run["id"] not in before] == ["Completed"]


def test_overdue_jobs_are_left_to_a_worker(home, clock, held_elsewhere):
    overdue(home)
    clock.advance(days=1)
    with held_elsewhere(home, WORKER_LOCK):
        assert run_overdue(home) == []


def test_a_period_includes_all_of_its_last_day(configure):
    home = configure('timezone = "Asia/Shanghai"')
    since, until = read_period(home, "1 March 2026", "2026-03-01")
    assert since == datetime(2026, 2, 28, 16, tzinfo=UTC)
    assert until == datetime(2026, 3, 1, 15, 59, 59, 999_999, tzinfo=UTC)
