"""Runs a shell script in Linux namespaces of its own, which need no privileges."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def isolated_command(kind, script, *arguments):
    """`kind` is `--net` or `--mount`. The script gets the arguments as $1, $2 and so on."""
    unshare = ["unshare", "--map-root-user", kind]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this system does not let a user make namespaces")
    return [*unshare, "sh", "-ec", script, "sh", *arguments]


def run(command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **{"cwd": ROOT} | options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
