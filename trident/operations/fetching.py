"""Fetches and expands. Both count as a use of a memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from trident.audience import Caller
from trident.errors import NotFoundError, TridentError
from trident.items import Item
from trident.lifecycle.tiers import record_uses
from trident.lifecycle.writes import acknowledged
from trident.markdown.files import memory_files
from trident.operations.definition import Call
from trident.operations.finding import entry, find
from trident.operations.lookup import find_item, visible_items
from trident.operations.results import Branch, Entry, Excerpt
from trident.sources.masking import mask
from trident.store.database import Database, reading
from trident.store.visibility import own_rows
from trident.summaries.expand import Node, expand

LINE_CHARS = 2_000  # a longer line counts as several, so that any text can be paged
EXCERPT_CHARS = 20_000
TOOL_BRANCHES = 200
EXPANDED_MATCHES = 3

_FILE_ENDINGS = (".md", ".markdown", ".jsonl", ".yaml")


def fetch(call: Call, target: str, first_line: int, lines: int) -> Excerpt:
    if target.lower().endswith(_FILE_ENDINGS):
        texts = [path.read_text(encoding="utf-8-sig", errors="replace") for path in _memory_files(call, target)]
        text = mask("\n".join(texts))
        return replace(_excerpt(text, first_line, lines), path=target)
    with reading(call.home) as db:
        item = _unforgotten(find_item(db, call.caller, target))
    _count_uses(call, [item])
    excerpt = _excerpt(item.text, first_line, lines)
    return replace(excerpt, entry=entry(call, item, text=excerpt.text))


def expand_entries(call: Call, ids: Sequence[str], query: str, max_depth: int) -> list[Branch]:
    if bool(ids) == bool(query.strip()):
        raise TridentError("Give either ids or a query to expand.")
    ids = ids or _best_matches(call, query)
    with reading(call.home) as db:
        items = [_unforgotten(find_item(db, call.caller, given)) for given in dict.fromkeys(ids)]
        around = {item.id: _turns_around(db, call, item, max_depth) for item in items if item.type == "message"}
        made = {item.id: item for item in items if item.type in ("memory", "summary")}
        nodes = {node.item.id: node for node in expand(db, call.caller, list(made.values()), max_depth)}
    _count_uses(call, items)
    roots = [nodes.get(item.id) or Node(item, [Node(turn, []) for turn in around.get(item.id, ())]) for item in items]
    return _branches(call, roots, count())


def _best_matches(call: Call, query: str) -> list[str]:
    """Not merely the nearest, since what is expanded counts as used."""
    wanted = {"text": query, "scope": "all", "limit": EXPANDED_MATCHES}
    return [hit.item.id for hit in find(call, **wanted, relevant_only=True) or find(call, **wanted, mode="full_text")]


def _branches(call: Call, nodes: Sequence[Node], shown: Iterator[int]) -> list[Branch]:
    """A level is filled before the one below it, so that a model sees the ids of what was left out."""
    kept = [node for node in nodes if call.by_owner or next(shown) < TOOL_BRANCHES]
    branches = []
    for node in kept:
        children = _branches(call, node.children, shown)
        branches.append(Branch(entry(call, node.item), children, node.unopened + len(node.children) - len(children)))
    return branches


def _turns_around(db: Database, call: Call, message: Item, each_side: int) -> list[Item]:
    return visible_items(db, call.caller, "message", turn_ids_around(db, call.caller, message, each_side))


def turn_ids_around(db: Database, caller: Caller, message: Item | Entry, each_side: int) -> list[str]:
    """In the order in which they were said, with the message's own."""
    visible, values = own_rows(caller)
    return db.column(
        f"""
        WITH turns AS (
            SELECT id, row_number() OVER (ORDER BY time, position) AS turn FROM messages
            WHERE conversation = ? AND (visibility = 'current' OR visibility = ?) AND text != '' AND {visible}
        )
        SELECT id FROM turns WHERE abs(turn - (SELECT turn FROM turns WHERE id = ?)) <= ? ORDER BY turn
        """,
        [
            db.value("SELECT conversation FROM messages WHERE id = ?", [message.id]),
            *(message.state, *values, message.id, each_side),
        ],
    )


def _unforgotten(item: Item) -> Item:
    if item.state == "forgotten":
        raise NotFoundError(f"Memory {item.id} is forgotten. Restore it to read it.")
    return item


def _count_uses(call: Call, items: Sequence[Item]) -> None:
    if ids := [item.id for item in items if item.type == "memory"]:
        with acknowledged(call.home) as db:
            record_uses(db, ids)


def _memory_files(call: Call, given: str) -> list[Path]:
    """The path only picks from the allow-list. The files hold the owner's memory, so nobody else has any.

    Where the buckets stay in the home, a name can stand for two files. The user's comes first, and keeps its lines.
    """
    home, agent = call.home, call.caller.agent
    if call.caller.is_owner:
        files = {str(path).casefold(): path for path in memory_files(home, agent)}
        folders = (home.workspace(agent), home.own_workspace(agent))
        names = dict.fromkeys(str(folder / given.replace("\\", "/")).casefold() for folder in folders)
        if found := [files[name] for name in names if name in files]:
            return found
    raise NotFoundError(f"There is no memory file {given!r}. They are MEMORY.md and the markdown under memory/.")


def _excerpt(text: str, first_line: int, wanted: int) -> Excerpt:
    lines = [
        line[start : start + LINE_CHARS]
        for line in text.splitlines(keepends=True)
        for start in range(0, len(line), LINE_CHARS)
    ]
    taken, size = [], 0
    for line in lines[first_line - 1 : first_line - 1 + wanted]:
        if (size := size + len(line)) > EXCERPT_CHARS:
            break
        taken.append(line)
    following = first_line + len(taken)
    return Excerpt("".join(taken), first_line, following if following <= len(lines) else None)
