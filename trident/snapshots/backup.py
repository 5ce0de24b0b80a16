"""The daily backup: a snapshot, a push if remotes are set, and the user's own command."""

import subprocess
from contextlib import suppress

import psutil

from trident.errors import TridentError
from trident.home import Home
from trident.snapshots.create import create_snapshot
from trident.snapshots.remotes import push
from trident.stages import Report

COMMAND_LOG = "after-backup.log"


def back_up(home: Home) -> Report:
    settings = home.settings.snapshots
    report = create_snapshot(home)
    if settings.git_remote or settings.dvc_remote:
        try:
            report.add(push(home))
        except TridentError as error:  # the user's command is another backup, so it still runs
            report.problems.append(str(error))
    if settings.after_backup and (fault := _run_command(home)):
        report.problems.append(f"The after_backup command {fault}. Its output is in {home.logs / COMMAND_LOG}.")
    return report


def _run_command(home: Home) -> str | None:
    """Returns what went wrong. The output stays out of the report, which Prefect stores."""
    settings = home.settings.snapshots
    home.logs.mkdir(exist_ok=True)
    with (home.logs / COMMAND_LOG).open("wb") as log:
        command = subprocess.Popen(
            settings.after_backup, shell=True, cwd=home.path, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        status = command.wait(settings.after_backup_timeout_seconds)
    except subprocess.TimeoutExpired:
        shell = psutil.Process(command.pid)
        for process in [*shell.children(recursive=True), shell]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        command.wait()
        return f"was stopped after {settings.after_backup_timeout_seconds:g} seconds"
    return f"exited with status {status}" if status else None
