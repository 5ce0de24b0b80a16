"""What the MCP and HTTP servers share: the home, warm models, and markdown written after the reply."""

import logging
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, Literal, TypeVar

from trident.audience import Caller
from trident.errors import TridentError
from trident.home import Home
from trident.index.library import import_lancedb
from trident.operations.definition import Call, Operation
from trident.operations.wording import for_model

Result = TypeVar("Result")

# A burst of writes is rendered once: when it pauses, or after eight such pauses' time.
PAUSE_SECONDS = 0.25
MOST_PAUSES = 8

_FIRST_CALL_IMPORTS = (
    "trident.markdown.render",
    "trident.operations.arguments",
    "trident.operations.fetching",
    "trident.operations.storing",
    "trident.schemas.buckets",
    "trident.signals.first_pass",
)

log = logging.getLogger("trident.server")


@dataclass(frozen=True)
class Reply(Generic[Result]):
    result: Result
    text: str  # the result in words, for a model
    notices: list[str]


class Service:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._settings_state = self._read_settings_state()
        self._written = threading.Event()
        self._renderer = ThreadPoolExecutor(1, "render")
        self._render_waits = threading.Lock()  # held while a render is queued and has not begun

    @property
    def home(self) -> Home:
        """With the settings as they now are, so that an edit of trident.toml needs no restart."""
        if (state := self._read_settings_state()) != self._settings_state:
            self._home = Home.open(self._home.path, self._home.now)
            self._settings_state = state
        return self._home

    def call(self, caller: Caller, origin: Literal["owner", "tool"], conversation_kind: str = "main") -> Call:
        return Call(self.home, caller, origin, conversation_kind, self.render_later)

    def answer(self, operation: Operation[..., Result], call: Call, arguments: Mapping[str, Any]) -> Reply[Result]:
        result = operation.run(call, arguments)
        notices = call.report.problems + call.report.notices
        return Reply(result, for_model(call.home, result, notices), notices)

    def warm(self) -> None:
        """Load the model, the index and the code, so that the first turn is as quick as the rest."""
        from trident.recall.pack import recall
        from trident.recall.standing import standing_block
        from trident.schemas.messages import ARROW_SCHEMA, VALUES
        from trident.signals.builtin import Turn, propose

        import_lancedb()  # a new home has no index yet, so recall does not load it
        for module in _FIRST_CALL_IMPORTS:
            import_module(module)
        VALUES.validate(ARROW_SCHEMA.empty_table())  # pandera loads its backend at the first check
        try:
            recall(self.home, Caller(), "What did we decide yesterday?")
            standing_block(self.home, Caller())
            propose([Turn("user", "I prefer short answers.")])
        except TridentError as error:  # each request then says what is wrong
            log.warning("Could not warm up: %s", error)

    def render_later(self) -> None:
        self._written.set()
        if self._render_waits.acquire(blocking=False):
            self._renderer.submit(self._render)

    def finish(self) -> None:
        """Wait for the markdown that is still owed."""
        self._renderer.shutdown()

    def _render(self) -> None:
        from trident.markdown.render import render

        for _ in range(MOST_PAUSES):
            self._written.clear()
            time.sleep(PAUSE_SECONDS)
            if not self._written.is_set():
                break
        self._render_waits.release()
        try:
            problems = render(self.home).problems
        except Exception as error:  # nobody else would see it
            problems = [f"{type(error).__name__}: {error}"]
        for problem in problems:
            log.warning("The next sync writes the markdown. %s", problem)

    def _read_settings_state(self) -> tuple[int, int] | None:
        file = self._home.settings_file
        return (file.stat().st_mtime_ns, file.stat().st_size) if file.exists() else None
