"""What Trident needs of the machine."""

import os
import shutil
import stat

from trident.errors import TridentError
from trident.health.checks.definition import check, fail_on
from trident.home import Home
from trident.runtime.deployments import load_deployments
from trident.runtime.endpoint import login_file
from trident.server.tokens import tokens_file
from trident.settings import load_settings

SPARE_BYTES = 500_000_000


@check("Correct trident.toml, or the TRIDENT_ variable.")
def settings(home: Home) -> str:
    load_deployments(Home(home.path, load_settings(home.settings_file), home.now))
    return "The settings are valid."


@check("Free some space, or move the home and set TRIDENT_HOME.")
def disk(home: Home) -> str:
    free = shutil.disk_usage(home.path).free
    # A restore builds a second database beside the first.
    needed = SPARE_BYTES + (home.database.stat().st_size if home.database.exists() else 0)
    if free < needed:
        raise TridentError(f"{free / 1e6:,.0f} MB are free, and a restore needs {needed / 1e6:,.0f} MB.")
    return f"{free / 1e9:,.1f} GB are free."


@check("Make the files yours with `chown`, and private with `chmod go-rwx`.")
def permissions(home: Home) -> str:
    private = [path for path in (home.path, tokens_file(home), login_file(home)) if path.exists() and os.name != "nt"]
    faults = [f"Others may use {path}." for path in private if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]
    own = [path for path in [*home.path.iterdir(), *home.path.glob("locks/*")] if path != home.settings_file]
    faults += [f"You cannot write {path}." for path in own if not os.access(path, os.R_OK | os.W_OK) and path.exists()]
    fail_on(faults)
    return "The home is yours, and private."
