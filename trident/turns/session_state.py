"""SESSION-STATE.md: the owner's current task, latest decisions and corrections, which must outlast a compaction."""

from trident.audience import OWNER, Caller
from trident.home import Home
from trident.items import Item
from trident.markdown.blocks import as_text, write_block
from trident.markdown.files import STATE_BLOCK, STATE_FILE
from trident.markdown.location import bucket_folder
from trident.operations.context import context_id, get_context
from trident.recall.block import SHORT_ID_CHARS, count_tokens
from trident.routines.mentions import sections
from trident.store.database import Database, reading
from trident.store.items import load_items, memory_item
from trident.store.memories import CURRENT, select_memories

TASK = "Current task"

REQUESTS = 3
MEMORIES_OF_A_KIND = 5
LINE_CHARS = 400
FEWEST_TOKENS = 5  # "yes, go on" names no task
RECENT_ROWS = 5_000

State = dict[str, list[Item]]


def load_state(db: Database, agent: str, session: str) -> State:
    """By heading, oldest first."""
    return {
        TASK: _latest_requests(db, agent, session),
        "Latest decisions": _latest_memories(db, agent, "decision"),
        "Latest corrections": _latest_memories(db, agent, "correction"),
    }


def write_state(home: Home, agent: str, session: str) -> None:
    """It follows the session in which the owner last spoke. After any other, it only keeps to the right folder."""
    with home.lock("markdown"):
        with reading(home) as db:  # held while writing, so that a forget cannot come in between
            folder, state = bucket_folder(home, agent, db), load_state(db, agent, session)
            if state[TASK]:
                write_block(folder / STATE_FILE, STATE_BLOCK, _markdown(home, Caller(agent), state))
        if folder != home.workspace(agent):
            remove_state(home, agent)


def remove_state(home: Home, agent: str) -> None:
    with home.lock("markdown"):
        write_block(home.workspace(agent) / STATE_FILE, STATE_BLOCK, "")


def brief(item: Item) -> str:
    text = " ".join(item.text.split())
    return text if len(text) <= LINE_CHARS else f"{text[:LINE_CHARS]} …"


def _markdown(home: Home, owner: Caller, state: State) -> str:
    context = get_context(home, owner).text
    lines = {title: [_line(brief(item), item.id) for item in items] for title, items in state.items()}
    return sections({"Working on": [_line(context, context_id(owner))] if context else [], **lines})


def _line(text: str, line_id: str) -> str:
    """It ends in an id, by which a forget or an erasure takes it out."""
    return f"- {as_text(text)} ({line_id[:SHORT_ID_CHARS]})"


def _latest_requests(db: Database, agent: str, session: str) -> list[Item]:
    ids = db.column(
        """
        SELECT id FROM messages
        WHERE rowid >= ? AND by_owner AND agent = ? AND audience = ? AND ? IN (session_key, session)
          AND visibility = 'current' AND text != ''
        ORDER BY time DESC, position DESC LIMIT 20
        """,
        [db.value("SELECT count(*) FROM messages") - RECENT_ROWS, agent, OWNER, session],
    )
    said = sorted(load_items(db, "message", ids), key=lambda item: (item.time, item.position)) if ids else []
    standing = [item for item in said if item.state == "current" and not item.outdated_at]
    return [item for item in standing if count_tokens(brief(item)) >= FEWEST_TOKENS][-REQUESTS:]


def _latest_memories(db: Database, agent: str, kind: str) -> list[Item]:
    memories = select_memories(
        db,
        f"agent = ? AND audience = ? AND kind = ? AND {CURRENT} AND done_at IS NULL "
        "ORDER BY valid_from DESC, id LIMIT 50",
        [agent, OWNER, kind],
    )
    return [memory_item(memory) for memory in memories if memory.may_stand][:MEMORIES_OF_A_KIND][::-1]
