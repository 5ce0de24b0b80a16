"""Draws the README's chart: one pair of bars for each figure that mem0 has too."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.compare.peer import VERSION
from benchmarks.compare.targets import Results, duration

NAMES = ("Trident", "mem0")
COLOURS = ("#0f766e", "#b4bcc6")
INK, FAINT = "#1f2933", "#616e7c"


class Panel(NamedTuple):
    title: str
    detail: str
    values: Sequence[float]
    label: Callable[[float], str] = duration


def draw(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    recall = [side["all"]["@10"] for side in results["recall"]]
    medium = f"{results['sizes'][1]:,} messages"
    panels = [
        Panel("Evidence found", "LoCoMo recall@10, higher is better", recall, "{:.1%}".format),
        Panel("Ingest and index", "messages a second, higher is better", results["ingest"], "{:.0f}".format),
        Panel("Search, one conversation", "median, lower is better", results["search"]),
        Panel(f"Search, {medium}", "median, lower is better", results["medium search"]),
        Panel("Start to first result", "a new process, lower is better", results["cold search"]),
    ]
    figure = Figure(figsize=(10, 3.7), dpi=160, facecolor="white")
    grid = figure.add_gridspec(2, 3, left=0.075, right=0.99, top=0.83, bottom=0.12, wspace=0.3, hspace=1.15)
    for place, panel in zip((grid[0, :2], grid[0, 2], grid[1, 0], grid[1, 1], grid[1, 2]), panels, strict=True):
        _bars(figure.add_subplot(place), panel)
    method = f"Beside mem0 {VERSION} in the same run, on one core, with all-MiniLM-L6-v2 and no language model."
    figure.text(0.075, 0.03, method, color=FAINT, size=8.5)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Software": None})


def _bars(axes: Any, panel: Panel) -> None:
    bars = axes.barh(NAMES, panel.values, color=COLOURS, height=0.72)
    own, _ = axes.bar_label(bars, [panel.label(value) for value in panel.values], padding=5, color=INK, size=10)
    own.set_weight("bold")
    axes.set(xticks=[], xlim=(0, 1.3 * max(panel.values)), frame_on=False)
    axes.invert_yaxis()
    axes.tick_params(length=0, labelcolor=INK, labelsize=10)
    axes.set_title(panel.title, loc="left", color=INK, size=11.5, weight="bold", pad=19)
    axes.annotate(panel.detail, (0, 1), (0, 5), "axes fraction", "offset points", color=FAINT, size=9)
