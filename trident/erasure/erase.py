"""Carries out an erasure, in stages that the next run finishes after a kill."""

import secrets
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

from trident.erasure.phrases import keyed_hash, make_phrase
from trident.erasure.tombstones import Tombstone, add_tombstones, load_tombstones
from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import FLOWS_LOCK, Home
from trident.stages import Report

if TYPE_CHECKING:
    from trident.erasure.plan import Plan

# "hide": the text can still be found. "purge": it is only in leftover bytes. "pulled": only in fetched snapshots.
Stage = Literal["hide", "purge", "pulled"]

_WAIT_SECONDS = 0.2


def erase(home: Home, plan: "Plan") -> Report:
    from trident.markdown.render import render

    with home.lock(FLOWS_LOCK):  # no flow may hold the text in memory and store it afterwards
        report = finish_erasure(home)
        render(home)  # hand edits are taken in now, since the blocks are about to be written anew
        owe_erasure(home, "hide")
        add_tombstones(home, [_tombstone(home, plan)])
        report.add(finish_erasure(home))
    report.counts.update(erased_memories=len(plan.memories), erased_from_messages=plan.messages)
    report.notices += plan.caveats()
    return report


def has_work(home: Home) -> bool:
    return _marker(home).exists()


def finish_erasure(home: Home) -> Report:
    """Finish an erasure that was killed. If another process is at it, wait until the text cannot be found."""
    while stage := owed_stage(home):
        with ExitStack() as held:
            try:
                held.enter_context(home.lock(FLOWS_LOCK, _WAIT_SECONDS))
            except TridentError:
                if stage == "hide":
                    continue
                break
            return _run_stages(home)
    return Report()


def owed_stage(home: Home) -> Stage | None:
    try:
        return cast(Stage, _marker(home).read_text(encoding="ascii"))
    except FileNotFoundError:
        return None


def owe_erasure(home: Home, stage: Stage) -> None:
    save_atomic(_marker(home), stage.encode())


def adopt_tombstones(home: Home) -> None:
    """Take over the erasures that the snapshots know of, such as those made on another machine."""
    from trident.erasure.rewriting import tombstones_in_snapshots

    known = load_tombstones(home).stones
    if new := [stone for found in tombstones_in_snapshots(home) for stone in found.stones if stone not in known]:
        owe_erasure(home, "hide")
        add_tombstones(home, new)


def _run_stages(home: Home) -> Report:
    from trident.erasure import stages
    from trident.snapshots.repository import LOCK

    report = Report()
    with home.lock("markdown"), home.lock(LOCK):
        if owed_stage(home) == "pulled":
            adopt_tombstones(home)
        tombstones = load_tombstones(home)
        if tombstones and owed_stage(home) == "hide":
            report.add(stages.hide(home, tombstones))
            owe_erasure(home, "purge")
        if tombstones and owed_stage(home) == "purge":
            report.add(stages.purge(home, tombstones))
        elif tombstones and owed_stage(home) == "pulled":
            report.add(stages.clean_pulled(home, tombstones))
        _marker(home).unlink(missing_ok=True)
    return report


def _tombstone(home: Home, plan: "Plan") -> Tombstone:
    key = next((stone.key for stone in load_tombstones(home).stones), None) or secrets.token_hex(16)
    return Tombstone(
        key=key,
        at=home.now().timestamp(),
        ids=sorted({*plan.memories, *plan.whole_messages}),
        stale=sorted({*plan.summaries, *plan.edited_memories}),
        conversations=sorted(keyed_hash(key, conversation) for conversation in plan.conversations),
        phrases=sorted({make_phrase(key, phrase) for phrase in plan.phrases}),
    )


def _marker(home: Home) -> Path:
    return home.path / "erasure.unfinished"
