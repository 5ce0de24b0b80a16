"""Keeps the logs of long-running processes small."""

import os

from trident.files import save_atomic
from trident.home import Home
from trident.stages import Report

LARGEST_BYTES = 2_000_000


def rotate_logs(home: Home) -> Report:
    """Move the end of each large log to NAME.log.1. The log is emptied in place, since its writer has it open."""
    report = Report()
    for path in home.logs.glob("*.log"):
        if path.stat().st_size > LARGEST_BYTES:
            with path.open("r+b") as log:
                log.seek(-LARGEST_BYTES, os.SEEK_END)
                save_atomic(path.with_suffix(".log.1"), log.read())
                log.truncate(0)
            report.counts["logs_rotated"] += 1
    return report
