"""Writes the entity graph into a workspace, beside any graph that the user keeps there."""

import re
from pathlib import Path

from trident.audience import OWNER
from trident.errors import TridentError
from trident.home import Home
from trident.markdown.disk import read_text, swap_text
from trident.markdown.files import ONTOLOGY_FOLDER
from trident.store.database import Database, reading, transaction
from trident.store.marks import get_mark, set_mark

GRAPH = f"{ONTOLOGY_FOLDER}/graph.jsonl"
SCHEMA = f"{ONTOLOGY_FOLDER}/schema.yaml"
OUR_SCHEMA = "# Written by Trident"  # how a schema starts that Trident may write again
# The graph is written whole. A large one takes in additions daily or by the hundredth, and a forget at once.
SMALL_GRAPH = 1000
GROWTH = 1.01

_MARK = "markdown.graph.{agent}"
_OUR_LINE = re.compile(r'"by": ?"trident"')


def is_behind(db: Database, agent: str) -> bool:
    size, hidden, day = _state(db, agent)
    last_size, last_hidden, last_day = get_mark(db, _MARK.format(agent=agent), [0, "", ""])
    if hidden != last_hidden or size < last_size:
        return True
    return size > last_size and (size <= SMALL_GRAPH or size >= last_size * GROWTH or day != last_day)


def update(home: Home, agent: str, folder: Path, always: bool) -> int:
    """Returns how many files changed."""
    with reading(home) as db:
        behind = is_behind(db, agent)
        if not (always or behind):
            return 0
        state = _state(db, agent)
        files = _files(db, agent) if state[0] else {}
    written = write(folder, files)
    if behind:
        with transaction(home) as db:
            set_mark(db, _MARK.format(agent=agent), state)
    return written


def write(folder: Path, files: dict[str, str]) -> int:
    """Lines and a schema that somebody else wrote are kept."""
    graph, schema = read_text(folder / GRAPH), read_text(folder / SCHEMA)
    theirs = without_our_lines(graph)
    if theirs and files and not theirs.endswith("\n"):
        theirs += "\n"
    swaps = [(GRAPH, graph, theirs + files.get(GRAPH, ""))]
    if not schema or schema.startswith(OUR_SCHEMA):
        swaps.append((SCHEMA, schema, files.get(SCHEMA, "")))
    for path, old, new in swaps:
        if not swap_text(folder / path, old, new):
            raise TridentError(f"Another program is changing {folder / path}. The next run writes it.")
    return sum(old != new for _, old, new in swaps)


def without_our_lines(graph: str) -> str:
    return "".join(line for line in re.split(r"(?<=\n)", graph) if not _OUR_LINE.search(line))


def _files(db: Database, agent: str) -> dict[str, str]:
    from trident.entities.ontology import ontology_files

    return {f"{ONTOLOGY_FOLDER}/{Path(path).name}": text for path, text in ontology_files(db, agent).items()}


def _state(db: Database, agent: str) -> tuple[int, str, str]:
    [row] = db.rows(
        """
        SELECT count(*) + count(valid_until) AS size, sum(hash(id)) FILTER (status != 'active')::VARCHAR AS hidden
        FROM memory_versions WHERE agent = ? AND audience = ? AND id IN (SELECT memory_id FROM entities)
        """,
        [agent, OWNER],
    )
    return row["size"], row["hidden"] or "", db.home.day_of(db.home.now()).isoformat()
