import pytest

from tests.support.stored import keep_all, memory_of
from trident.errors import TridentError
from trident.lifecycle.tuning import importance_threshold, lock, tune, unlock
from trident.store.database import reading


def crowd(home):
    keep_all(home, [memory_of(home, f"Preference {n}") for n in range(60)])
    return home


def threshold_after(home, runs=1):
    for _ in range(runs):
        home.now.advance(hours=1)
        tune(home)
        tune(home)  # a rerun takes no second step
    with reading(home) as db:
        return importance_threshold(db)


def test_the_threshold_follows_the_size_of_hot_within_its_range(home):
    assert threshold_after(home, runs=6) == 0.1
    assert threshold_after(crowd(home)) == 0.15
    assert threshold_after(home, runs=17) == 0.9
    with reading(home) as db:
        reasons = db.column("SELECT detail FROM audit WHERE event = 'tuned' ORDER BY rowid")
    assert len(reasons) == 4 + 16
    assert (
        reasons[-1] == "HOT holds 60 memories, and the target is 10 to 50. importance_threshold moved from 0.85 to 0.9."
    )


def test_manual_mode_only_suggests(configure):
    home = crowd(configure('[tuning]\nmode = "manual"'))
    assert "Suggestion: set tuning.importance_threshold to 0.35" in tune(home).notices[0]
    assert threshold_after(home) == 0.3


def test_a_lock_holds_for_seven_days_or_until_it_is_released(home, clock):
    lock(crowd(home), "importanceThreshold")
    clock.advance(days=6)
    assert threshold_after(home) == 0.3
    clock.advance(days=1)
    assert threshold_after(home) == 0.35
    lock(home, "importance_threshold")
    unlock(home, "importance_threshold")
    assert threshold_after(home) == 0.4
    with pytest.raises(TridentError, match="no parameter 'speed'"):
        lock(home, "speed")


@pytest.mark.parametrize(("when", "reports"), [("on_change", 4), ("daily", 9), ("weekly", 2), ("never", 0)])
def test_reports_go_through_apprise_when_they_are_due(configure, clock, when, reports, webhook):
    home = configure(f'[tuning]\nreport = "{when}"\nreport_to = "apprise"\n[notify]\nurls = ["{webhook.url}"]')
    for _ in range(16):
        tune(home)
        clock.advance(hours=12)
    assert len(webhook.received) == reports
