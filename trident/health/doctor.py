"""Runs the checks. None of them changes the user's memory."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from trident.errors import NotFoundError, TridentError
from trident.health.checks import CHECKS
from trident.health.checks.definition import Check, NotApplicable
from trident.health.checks.store import compare_with
from trident.health.results import Result, Results, Status, save_results
from trident.home import Home
from trident.snapshots.history import find_snapshot
from trident.stages import Report


def examine(
    home: Home, only: Collection[str] = (), snapshot: str | None = None, show: Callable[[Result], None] | None = None
) -> Results:
    """`only` names checks, which bring those that they need. Lost rows are sought in `snapshot`, or in the last."""
    checks = _chosen(only) if only else dict(CHECKS)
    if snapshot and "lost-rows" in checks:
        checks["lost-rows"] = replace(checks["lost-rows"], run=partial(_compare_with, snapshot))
    found: dict[str, Result] = {}
    for name, check in checks.items():
        found[name] = Result(name, *_outcome(home, check, found.get(check.needs)), of_data=check.of_data)
        if show:
            show(found[name])
    results = Results(home.now(), list(found.values()))
    if not only:
        with suppress(OSError):  # a full disk is among the results, which must still be shown
            save_results(home, results)
    return results


def check_health(home: Home) -> Report:
    results = examine(home)
    counts = Counter(f"checks_{check.status}" for check in results.checks)
    return Report(counts, [f"{check.name}: {check.detail} {check.remedy}" for check in results.having("failed")])


def _chosen(names: Collection[str]) -> dict[str, Check]:
    wanted = set()
    for name in (name.strip().lower().replace("_", "-") for name in names):
        if name not in CHECKS:
            raise TridentError(f"There is no check named {name!r}. They are: {', '.join(CHECKS)}.")
        while name:
            wanted.add(name)
            name = CHECKS[name].needs
    return {name: check for name, check in CHECKS.items() if name in wanted}


def _compare_with(revision: str, home: Home) -> str:
    try:
        snapshot = find_snapshot(home, revision)
    except NotFoundError as error:  # the store is not at fault, and must not be rolled back
        raise NotApplicable(str(error)) from None
    return compare_with(home, snapshot)


def _outcome(home: Home, check: Check, needed: Result | None) -> tuple[Status, str, str]:
    if needed and needed.status != "passed":
        return "skipped", needed.detail if needed.status == "skipped" else f"The {needed.name} check failed.", ""
    try:
        return "passed", check.run(home), ""
    except NotApplicable as reason:
        return "skipped", str(reason), ""
    except (TridentError, OSError) as error:
        return "failed", str(error), check.remedy
    except Exception as error:  # its message may quote a conversation
        return "failed", f"The check ended in {type(error).__name__}.", check.remedy
