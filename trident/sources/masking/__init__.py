"""Replaces credentials in text, before it is stored or sent anywhere.

`shapes` finds secrets that show by their own form or place. For the rest, `names` finds what names a credential,
`links` finds the value that goes with the name, and `values` says whether that could be a secret.

A pattern runs only if its cue is in the text. Every repeat is bounded or consumes what it scans, so the time is linear.
"""

from collections.abc import Iterable

from trident.sources.masking.links import named_secrets
from trident.sources.masking.shapes import shapes_in
from trident.sources.masking.values import MASK, Span

__all__ = ["MASK", "mask"]

MAX_PASSES = 4


def mask(text: str) -> str:
    # A mask changes what stands beside its neighbours, so go on until a second call would change nothing.
    for _ in range(MAX_PASSES):
        before, lowered = text, _lowered(text)
        for shape in shapes_in(lowered):
            text = _covered(text, shape.secrets(text))
        text = _covered(text, named_secrets(text, lowered if text == before else _lowered(text)))
        if text == before:
            break
    return text


def _lowered(text: str) -> str:
    """With every letter in its place: İ alone grows when it is lowered."""
    return text.replace("İ", "i").lower()


def _covered(text: str, spans: Iterable[Span]) -> str:
    kept, cursor = [], 0
    for start, end in spans:
        if start >= cursor:
            kept += [text[cursor:start], MASK]
        cursor = max(cursor, end)
    return "".join(kept) + text[cursor:] if kept else text
