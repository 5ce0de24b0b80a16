"""What a turn is told before the model sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from trident.audience import NOBODY, Caller
from trident.erasure.erase import has_work as erasure_is_unfinished
from trident.errors import TridentError
from trident.home import Home
from trident.items import Item
from trident.operations.context import get_context
from trident.recall.block import AS_DATA, Seen, item_line, wrap
from trident.recall.pack import Packed, recall
from trident.recall.standing import RULES, standing_block, standing_items, standing_state
from trident.routines.due import Due, deadlines
from trident.sources.cleaning import clean
from trident.sources.formats.openclaw_turns import machine_task
from trident.sources.masking import mask
from trident.store.database import LOCK, reading
from trident.turns.session_state import brief, load_state
from trident.turns.turn import Turn

SUBAGENT_WORDS = 500
MOST_DEADLINES = 5

# The pressing deadlines by home and agent, with the state of the database file that they were read from.
_pressing: dict[tuple[Path, str], tuple[object, list[Due]]] = {}


@dataclass(frozen=True, kw_only=True)
class Prompt:
    turn: Turn
    prompt: str = ""
    seen: Sequence[str] = ()  # texts and ids that the model has in this turn
    files: Sequence[str] = ()  # what its system prompt holds in every turn, such as MEMORY.md
    compacted: bool = False
    wait_ms: int = 1000  # how long the host waits for the answer


@dataclass
class Injection:
    standing: str = ""  # for the system prompt
    blocks: list[str] = field(default_factory=list)  # for this turn alone
    items: list[Item] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    is_live: bool = False  # the owner is there, and has just written

    @property
    def ids(self) -> list[str]:
        return [item.id for item in self.items]


def inject(home: Home, asked: Prompt, store_seconds: float) -> Injection:
    """Recall reads the index alone. What needs the store is left out if that stays busy for `store_seconds`."""
    turn, caller = asked.turn, asked.turn.caller(home)
    if caller.audience == NOBODY or not home.settings.conversations.of(turn.kind).inject:
        return Injection()
    if erasure_is_unfinished(home):
        return Injection(problems=["An erasure is unfinished, so nothing is recalled. `trident sync` finishes it."])
    said = mask(machine_task(asked.prompt) if turn.kind in ("subagent", "cron") else clean(asked.prompt))
    if turn.kind == "subagent":
        return _with_recall(Injection(), _for_subagent(home, caller, said))
    # OpenClaw cuts the middle out of a longer file.
    files = [text for text in asked.files if len(text) <= home.settings.markdown.memory_file_chars]
    injection = Injection(is_live=caller.is_owner and turn.kind == "main" and bool(said) and not turn.relayed)
    try:
        _add_from_store(home, caller, asked, files, injection, store_seconds)
    except TridentError as error:
        injection.standing = injection.standing or wrap("standing", RULES)
        injection.problems.append(f"This turn has no standing memories or deadlines. {error}")
    seen = [*asked.seen, *files, said, *injection.ids]
    return _with_recall(injection, recall(home, caller, said, seen=seen, context=get_context(home, caller).text))


def refresh(home: Home, agent: str, store_seconds: float = -1) -> list[Due]:
    """Read what the owner's turns need from the store, if it has changed. Returns the pressing deadlines."""
    if not home.database.exists():
        return []
    state, pressing = _pressing.get((home.path, agent), (None, []))
    if state != _store_state(home):
        with home.lock(LOCK, store_seconds):
            with reading(home) as db:
                pressing = [due for due in deadlines(db, agent) if due.pressing]
            standing_items(home, Caller(agent))  # fills its own cache
            _pressing[home.path, agent] = _store_state(home), pressing
    return pressing


def _store_state(home: Home) -> object:
    return standing_state(home), home.day_of(home.now()), home.settings.heartbeat


def _add_from_store(
    home: Home, caller: Caller, asked: Prompt, files: Sequence[str], injection: Injection, store_seconds: float
) -> None:
    pressing = refresh(home, caller.agent, store_seconds) if caller.is_owner else []
    injection.standing = standing_block(home, caller, files)
    injection.items += standing_items(home, caller, files)
    if injection.is_live and pressing:
        nearest = sorted(pressing, key=lambda due: abs(due.days_left))[:MOST_DEADLINES]
        injection.blocks.append(wrap("deadlines", [f"Urgent deadlines. {AS_DATA}", *(due.line for due in nearest)]))
    if caller.is_owner and asked.compacted:
        with home.lock(LOCK, store_seconds), reading(home) as db:
            state = load_state(db, caller.agent, asked.turn.session)
        seen, lines = Seen([*asked.seen, *files, *injection.ids]), []
        for title, items in state.items():
            if missing := [item for item in items if not seen.holds(item, item.text)]:
                lines += [f"{title}:", *(item_line(home, item, brief(item)) for item in missing)]
                injection.items += missing
        if lines:
            injection.blocks.append(wrap("session-state", [f"From before the compaction. {AS_DATA}", *lines]))


def _for_subagent(home: Home, caller: Caller, task: str) -> Packed:
    packed = recall(home, caller, task, seen=[task], max_tokens=2 * SUBAGENT_WORDS)
    if len(packed.text.split()) <= SUBAGENT_WORDS:
        return packed
    return recall(home, caller, task, seen=[task], max_tokens=SUBAGENT_WORDS)  # a word is at least a token


def _with_recall(injection: Injection, packed: Packed) -> Injection:
    injection.blocks[:0] = [packed.text] if packed.text else []
    injection.items += [line.item for line in packed.lines]
    return injection
