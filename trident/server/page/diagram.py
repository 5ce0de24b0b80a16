"""Lays out an entity in the middle, with its neighbours in a column on each side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

MAX_NEIGHBOURS = 16
ROW = 58
MARGIN = 10


class Tie(NamedTuple):
    name: str  # the neighbour's
    label: str
    style: Literal["holds", "ended", "mentioned"]
    inward: bool = False  # the neighbour is the relation's subject


class Spoke(NamedTuple):
    tie: Tie
    side: int  # -1 is left, and 1 is right
    y: int


@dataclass(frozen=True)
class Diagram:
    spokes: list[Spoke]
    height: int
    left_out: int


def lay_out(ties: Sequence[Tie]) -> Diagram | None:
    """A neighbour is drawn once, by its first tie. Subjects go left where they fit, so arrows read forwards."""
    firsts: dict[str, Tie] = {}
    for tie in ties:
        firsts.setdefault(tie.name, tie)
    if not firsts:
        return None
    shown = sorted(list(firsts.values())[:MAX_NEIGHBOURS], key=lambda tie: (not tie.inward, tie.style != "mentioned"))
    half = len(shown) // 2 if len(shown) > 1 else int(shown[0].inward)
    height = 2 * MARGIN + ROW * max(half, len(shown) - half)
    spokes = [
        Spoke(tie, side, height // 2 + ROW * (2 * row + 1 - len(column)) // 2)
        for side, column in ((-1, shown[:half]), (1, shown[half:]))
        for row, tie in enumerate(column)
    ]
    return Diagram(spokes, height, len(firsts) - len(shown))
