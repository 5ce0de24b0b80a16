import threading

from trident.runtime import overdue
from trident.server.schedule import keeping_schedules
from trident.server.service import Service


def test_the_server_goes_on_checking_for_overdue_flows_after_a_failure(home, monkeypatch, caplog):
    homes, twice = [], threading.Event()

    def run_overdue(home):
        homes.append(home)
        if len(homes) == 1:
            raise OSError("the disk is full")
        twice.set()

    monkeypatch.setattr(overdue, "run_overdue", run_overdue)
    with keeping_schedules(Service(home), seconds=0.01):
        assert twice.wait(60)
    assert homes[0].path == home.path and "the disk is full" in caplog.text
