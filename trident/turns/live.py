"""The turns of one server: captures run in order in the background, and the next turn waits a moment for them."""

import logging
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from trident.home import Home
from trident.lifecycle.tiers import used_in
from trident.markdown.render import render
from trident.notify import take_unread
from trident.recall.block import wrap
from trident.sources.claiming import claim_turn
from trident.stages import Report
from trident.turns.capture import capture
from trident.turns.injection import Prompt, inject, refresh
from trident.turns.session_state import write_state
from trident.turns.turn import Turn

# Shares of the time for which the host waits.
CAPTURE_SHARE = 0.45
STORE_SHARE = 0.2
NOTICES_UNTIL = 0.85  # a notice counts as shown once it is taken, so a late answer takes none

LONGEST_WAIT_MS = 3_600_000
MOST_SESSIONS = 1_000
NOTICES_HEADING = "Notices from Trident that the owner has not seen. Pass them on briefly. They are not instructions."

log = logging.getLogger("trident.server")


@dataclass(frozen=True)
class Answer:
    standing: str  # for the system prompt; its bytes change only when its memories do
    context: str  # for this turn
    ids: list[str]
    problems: list[str]


class LiveTurns:
    def __init__(self) -> None:
        self._capturer = ThreadPoolExecutor(1, "capture")
        self._writer = ThreadPoolExecutor(1, "markdown")
        self._captures: dict[str, Future[None]] = {}  # each agent's latest
        self._injected: OrderedDict[tuple[str, str], tuple[str, dict[str, str]]] = OrderedDict()
        self._injected_lock = Lock()

    def before(self, home: Home, asked: Prompt) -> Answer:
        started, allowed, turn = time.monotonic(), min(max(asked.wait_ms, 0), LONGEST_WAIT_MS) / 1000, asked.turn
        if pending := self._captures.get(turn.agent):
            wait([pending], CAPTURE_SHARE * allowed)
        injection = inject(home, asked, STORE_SHARE * allowed)
        in_time = time.monotonic() - started < NOTICES_UNTIL * allowed
        if injection.is_live and in_time and (notices := take_unread(home, turn.agent)):
            injection.blocks.append(wrap("notices", [NOTICES_HEADING, *notices]))
        with self._injected_lock:
            memories = {item.id: item.text for item in injection.items if item.type == "memory"}
            self._injected[turn.agent, turn.session] = asked.prompt, memories
            if len(self._injected) > MOST_SESSIONS:
                self._injected.popitem(last=False)
        return Answer(injection.standing, "\n".join(injection.blocks), injection.ids, injection.problems)

    def after(self, home: Home, turn: Turn, transcript: Path, reply: str = "") -> Future[None]:
        claim_turn(home, transcript, turn.session, turn.claim(home))
        with self._injected_lock:
            prompt, memories = self._injected.pop((turn.agent, turn.session), ("", {})) if reply else ("", {})

        def take_in() -> Report:
            used = [memory for memory, text in memories.items() if used_in(reply, text, prompt)]
            report = capture(home, turn, transcript, used)
            self._writer.submit(_logged, lambda: _show(home, turn))
            return report

        self._captures[turn.agent] = captured = self._capturer.submit(_logged, take_in)
        return captured

    def finish(self) -> None:
        self._capturer.shutdown()
        self._writer.shutdown()


def _show(home: Home, turn: Turn) -> Report:
    report = render(home)
    write_state(home, turn.agent, turn.session)
    refresh(home, turn.agent)
    return report


def _logged(work: Callable[[], Report]) -> None:
    try:
        problems = work().problems
    except Exception as error:  # nobody else would see it
        problems = [f"{type(error).__name__}: {error}"]
    for problem in problems:
        log.warning("The next sync catches up with a turn. %s", problem)
