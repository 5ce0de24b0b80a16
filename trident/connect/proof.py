"""Shows that recall works on this machine, with this home's settings."""

from dataclasses import replace
from tempfile import TemporaryDirectory

from trident import Memory
from trident.audience import OWNER, Caller
from trident.home import Home
from trident.recall.pack import recall
from trident.stages import Report
from trident.store.database import reading
from trident.store.memories import CURRENT, select_memories

_FAILED = "Recall did not find {what}. `trident doctor` says why."


def prove_recall(home: Home) -> Report:
    with reading(home) as db:
        newest = select_memories(
            db,
            f"audience = ? AND {CURRENT} AND confident AND tier != 'archive' ORDER BY valid_from DESC LIMIT 3",
            [OWNER],
        )
    if newest:
        what = "your latest memories"
        works = any(recall(home, Caller(memory.agent), memory.text).lines for memory in newest)
    else:
        what, works = "a test memory in a scratch store", _recalls_in_scratch(home)
    return (
        Report(notices=[f"Recall works: it found {what}."]) if works else Report(problems=[_FAILED.format(what=what)])
    )


def _recalls_in_scratch(home: Home) -> bool:
    with TemporaryDirectory(dir=home.path) as folder:
        settings = home.settings.model_copy(update={"workspace": None, "workspaces": {}})
        with Memory(replace(Home.open(folder), settings=settings)) as memory:
            memory.remember("The spare key to the boathouse is under the green flowerpot.")
            return "flowerpot" in memory.recall("Where is the spare key to the boathouse?").text
