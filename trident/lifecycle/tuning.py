"""Moves the importance needed to enter HOT, to keep that tier at its target size."""

from datetime import datetime, timedelta

from trident.audience import MAIN_AGENT
from trident.errors import TridentError
from trident.home import Home
from trident.notify import push
from trident.stages import Report
from trident.store.audit import Event, record_events
from trident.store.database import Database, transaction
from trident.store.marks import get_mark, set_mark

PARAMETER = "importance_threshold"
STEP = 0.05
SETTLING = timedelta(hours=1)  # a rerun sees the same HOT, and must not take the step again

_VALUE, _LOCKED_UNTIL, _REPORTED = "tuning.value", "tuning.locked_until", "tuning.reported"


def importance_threshold(db: Database) -> float:
    tuning = db.home.settings.tuning
    tuned = None if tuning.mode == "manual" else get_mark(db, _VALUE)
    # An edit of the setting outranks what was tuned from its earlier value.
    if tuned and tuned["from_setting"] == tuning.importance_threshold:
        return float(tuned["value"])
    return tuning.importance_threshold


def tune(home: Home) -> Report:
    with transaction(home) as db:
        outcome, changed = _adjust(db)
        period = _report_period(home, outcome if changed else None)
        due = period is not None and period != get_mark(db, _REPORTED)
        if due:
            set_mark(db, _REPORTED, period)
            record_events(db, [Event(MAIN_AGENT, "tuning report", PARAMETER, outcome)])
    report = Report(notices=[outcome])
    if due and home.settings.tuning.report_to == "apprise":
        report.add(push(home, "Trident tuning", outcome))
    return report


def lock(home: Home, parameter: str) -> Report:
    _check_name(parameter)
    tuning = home.settings.tuning
    if tuning.mode == "auto":
        raise TridentError('Locks hold only in hybrid mode. Set tuning.mode = "hybrid" in trident.toml first.')
    until = home.now() + timedelta(days=tuning.lock_days)
    with transaction(home) as db:
        set_mark(db, _LOCKED_UNTIL, until.isoformat())
        outcome = f"{PARAMETER} is held at {importance_threshold(db):g} until {home.day_of(until)}."
        record_events(db, [Event(MAIN_AGENT, "tuning locked", PARAMETER, outcome)])
    return Report(notices=[outcome])


def unlock(home: Home, parameter: str) -> Report:
    _check_name(parameter)
    with transaction(home) as db:
        set_mark(db, _LOCKED_UNTIL, None)
        record_events(db, [Event(MAIN_AGENT, "tuning unlocked", PARAMETER, "")])
    return Report(notices=[f"{PARAMETER} is tuned again."])


def _adjust(db: Database) -> tuple[str, bool]:
    """Take one step if one is needed and allowed. Returns what happened, and whether it is news."""
    tuning = db.home.settings.tuning
    (fewest, most), (lowest, highest) = sorted(tuning.hot_size), sorted(tuning.threshold_range)
    hot = db.value("SELECT count(*) FROM current_memories WHERE tier = 'hot' GROUP BY agent ORDER BY 1 DESC") or 0
    present = importance_threshold(db)
    step = STEP if hot > most else -STEP if hot < fewest else 0
    wanted = round(min(highest, max(lowest, present + step)), 2)
    reason = f"HOT holds {hot} memories, and the target is {fewest} to {most}"
    if wanted == present:
        return f"{reason}. {PARAMETER} stays at {present:g}.", False
    if tuning.mode == "manual":
        return f"{reason}. Suggestion: set tuning.{PARAMETER} to {wanted:g}.", True
    if tuning.mode == "hybrid" and _is_locked(db):
        return f"{reason}. {PARAMETER} is locked at {present:g}.", False
    now, last = db.home.now(), get_mark(db, _VALUE)
    if last and abs(now - datetime.fromisoformat(last["at"])) < SETTLING:
        return f"{reason}. {PARAMETER} has just moved to {present:g}.", False
    set_mark(db, _VALUE, {"value": wanted, "from_setting": tuning.importance_threshold, "at": now.isoformat()})
    outcome = f"{reason}. {PARAMETER} moved from {present:g} to {wanted:g}."
    record_events(db, [Event(MAIN_AGENT, "tuned", PARAMETER, outcome)])
    return outcome, True


def _is_locked(db: Database) -> bool:
    until = get_mark(db, _LOCKED_UNTIL)
    return until is not None and db.home.now() < datetime.fromisoformat(until)


def _report_period(home: Home, news: str | None) -> str | None:
    """A report goes out whenever this value changes."""
    today = home.day_of(home.now())
    periods = {"on_change": news, "daily": f"{today}", "weekly": f"{today:%G-W%V}", "never": None}
    return periods[home.settings.tuning.report]


def _check_name(parameter: str) -> None:
    if parameter.lower().replace("-", "").replace("_", "") != PARAMETER.replace("_", ""):
        raise TridentError(f"Tuning has no parameter {parameter!r}. The one that it moves is {PARAMETER}.")
