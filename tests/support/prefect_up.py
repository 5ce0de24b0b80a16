"""Runs the real `trident up`, and finds the processes that belong to a home."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def trident_up(home, *options, **variables):
    """Yields the process and what it announced."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TRIDENT_")}
    environment = inherited | {"TRIDENT_HOME": str(home.path), "OPENCLAW_STATE_DIR": str(home.path / "none")}
    command = [sys.executable, "-m", "trident", "up", "--json", *options]
    with subprocess.Popen(command, env=environment | variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, json.loads("".join(_until_closing_brace(process.stdout)))
        finally:
            process.terminate()


def processes_of(home):
    """Every child and run works in the home's Prefect folder."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.cwd() == str(home.prefect):
                found.append(process)
    return found


def files_holding(word, *folders):
    return [path for folder in folders for path in folder.rglob("*") if path.is_file() and word in path.read_bytes()]


def _until_closing_brace(lines):
    for line in lines:
        yield line
        if line.startswith("}"):
            return
