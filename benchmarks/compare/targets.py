"""Each target beside its measured figure, as Markdown tables."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from benchmarks.recall.quality import DEPTHS
from benchmarks.recall.quality_sets import LOCOMO_CATEGORIES

Results = dict[str, Any]  # by measurement; a pair is Trident's figure and the one that it is compared with

RECALL = 0.86
PEAK_MB = 1500


class Sizes(NamedTuple):
    small: int
    medium: int
    large: int


def tables(results: Results) -> str:
    targets = markdown_table(["", "Trident", "Compared with", "Ratio", "Target", "Met"], list(_targets(results)))
    groups = ["all", *LOCOMO_CATEGORIES.values()]
    header = ["Questions", *(f"{name} @{depth}" for name in ("Trident", "mem0") for depth in DEPTHS)]
    rows = [[each, *(f"{side[each][f'@{at}']:.3f}" for side in results["recall"] for at in DEPTHS)] for each in groups]
    load = f"The load average was between {min(results['load']):.1f} and {max(results['load']):.1f}."
    unpinned = f"On all of the machine's cores, Trident ingests {results['ingest on all cores']:.0f} messages a second."
    return f"{targets}\n{markdown_table(header, rows)}\n{unpinned} {load}"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def duration(milliseconds: float) -> str:
    if milliseconds >= 1000:
        return f"{milliseconds / 1000:.2f} s"
    return f"{milliseconds:.{1 if milliseconds < 100 else 0}f} ms"


def _targets(results: Results) -> Iterator[list[str]]:
    small, medium, large = (f"{size:,}" for size in results["sizes"])
    server, peer_search = results["server"], results["medium search"][1]
    own, peer = (side["all"]["@10"] for side in results["recall"])
    yield ["Recall@10, split B", f"{own:.3f}", f"mem0: {peer:.3f}", "", f"≥ {RECALL}", _met(own >= RECALL)]
    yield _time("Warm search p50, one conversation", results["search"], "mem0", 1 / 2)
    yield _time(f"Warm search p50, {medium} messages", results["medium search"], "mem0", 1 / 40)
    yield _time(f"Warm search p95, {large} messages", results["p95"], f"at {medium}", 2)
    own, peer = results["ingest"]
    rates = [f"{own:.0f}", f"mem0: {peer:.0f}", f"{own / peer:.2f}"]
    yield ["Ingest and index, messages a second", *rates, "≥ 4", _met(own >= 4 * peer)]
    yield _time("`trident search`, start to result", results["cold search"], "mem0", 0.4)
    for doing, peak in results["peak"].items():
        yield [f"Peak memory {doing}, {large} messages", f"{peak} MB", "", "", f"< {PEAK_MB} MB", _met(peak < PEAK_MB)]
    recall, store = (server["memory_recall"], peer_search), (server["memory_store"], results["bare write"])
    yield _time(f"`memory_recall` over HTTP, {medium} messages", recall, "mem0's search", 1 / 25)
    yield _time(f"`memory_store` over HTTP, {medium} messages", store, "a bare write", 3)
    for name in (name for name in server if name.startswith("view ")):
        yield _time(f"Page: {name.removeprefix('view ')}", (server[name], peer_search), "mem0's search", 1 / 4)
    yield _time("`trident --help`", (results["help"], results["cold search"][0]), "a cold search", 1 / 5)
    yield _time(f"Sync of 20 new messages at {large}", results["sync"], f"at {small}", 2)


def _time(what: str, pair: Sequence[float], beside: str, at_most: float) -> list[str]:
    own, other = pair
    figures = [duration(own), f"{beside}: {duration(other)}", f"{own / other:.3f}"]
    return [what, *figures, f"≤ {at_most:g}", _met(own <= at_most * other)]


def _met(is_met: bool) -> str:
    return "yes" if is_met else "**no**"
