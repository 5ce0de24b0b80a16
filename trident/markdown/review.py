"""Compares a bucket on disk with what Trident wrote into it. It reads no store and changes nothing."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from trident.markdown import layout
from trident.markdown.blocks import BOM, count_markers, find_blocks, newline_of, without_markers
from trident.markdown.compose import REPLACED, Frame, heading_of
from trident.markdown.entries import BLOCK, Piece, split_pieces, stamped_revision, wording
from trident.store.memories import MemoryRecord

MOST_ADDITIONS = 100  # more is a paste or a misplaced marker, and is kept as the writer's own text
LONGEST_ADDITION_CHARS = 4000
SAME_ENTRY_SIMILARITY = 0.7

_BROKEN_MARKER = re.compile(rf"\s*(<!?-*\s*)?trident:?\s*(b\w*|e\w*)?\s*(m[{BLOCK}]*)?\s*-*>?\s*", re.IGNORECASE)


@dataclass
class Review:
    frame: Frame
    edited: list[tuple[MemoryRecord, Piece]] = field(default_factory=list)
    added: list[tuple[str, Piece]] = field(default_factory=list)  # with the heading above each
    deleted: list[MemoryRecord] = field(default_factory=list)
    arrived: set[str] = field(default_factory=set)  # entries that were moved or copied here
    restored: str = ""  # why the block was put back as it was


@dataclass
class Reviewer:
    path: str
    revisions: Mapping[str, Sequence[str]]
    memories: Mapping[str, MemoryRecord]  # those that the file or its revisions name
    most_deletions: int
    scrub: Callable[[str], str]
    trusts_files: bool  # False after a restore or an erasure, when the file is older than the store

    def __post_init__(self) -> None:
        self.written = {memory_id for ids in self.revisions.values() for memory_id in ids}
        self.wordings = {wording(memory.text): memory for memory in self.memories.values()}
        self.headings = {layout.title_of(self.path), *(heading_of(m, self.path) for m in self.memories.values())}

    def review(self, text: str) -> Review:
        block = next((block for block in find_blocks(text) if block.name == BLOCK), None)
        if block is None or count_markers(text, BLOCK) != 2:
            why = "its block's markers were damaged or removed" if self.written else ""
            return Review(Frame.ending(self._without_remains(text)), restored=why)
        before, after, pieces = text[: block.start], text[block.end :], split_pieces(block.body)
        review = Review(Frame(before, after, newline_of(text)))
        if self.trusts_files:
            self._find_changes(review, pieces, {piece.memory_id for piece in split_pieces(before + after)})
        taken = {id(piece) for _, piece in (*review.edited, *review.added)}
        kept = "".join(self._kept(piece) for piece in pieces if id(piece) not in taken and piece.type != "blank")
        if kept:
            newline = review.frame.newline
            review.frame = review.frame._replace(after=newline + kept + (newline if after.strip() else "") + after)
        return review

    def _find_changes(self, review: Review, pieces: Sequence[Piece], outside: set[str]) -> None:
        listed = self.revisions.get(stamped_revision(pieces))
        edited, added, present = self._match_by_id(pieces)
        review.arrived = (present | outside) - set(listed or self.written)
        expected = listed or next(reversed(list(self.revisions.values())), [])
        vanished = [self.memories[i] for i in expected if i not in present | outside and i in self.memories]
        if len(vanished) > self.most_deletions:
            review.restored = f"{len(vanished)} entries vanished at once"
        elif len(added) > MOST_ADDITIONS:
            review.restored = f"{len(added)} lines were added at once"
        else:
            review.edited, review.added = edited, added
            _pair_rewritten(review, vanished)
            review.deleted = [memory for memory in vanished if listed and memory.current]
            if len(review.deleted) < sum(memory.current for memory in vanished):
                review.restored = "entries were missing from a copy that Trident does not know"

    def _match_by_id(
        self, pieces: Sequence[Piece]
    ) -> tuple[list[tuple[MemoryRecord, Piece]], list[tuple[str, Piece]], set[str]]:
        entries = list(self._under_headings(pieces))
        present = {memory.id for _, piece in entries if (memory := self._unchanged(piece))}
        edited, added = [], []
        for heading, piece in entries:
            memory = self._unchanged(piece)
            if memory:
                edited += [(memory, piece)] if piece.ticked or "due" in piece.label.lower() else []
            elif not any(map(str.isalnum, piece.text)):
                continue
            elif (memory := self.memories.get(piece.memory_id)) and memory.id not in present:
                present.add(memory.id)
                # A replaced entry is history. Rewording it must not undo what replaced it.
                edited += [] if REPLACED in piece.label else [(memory, piece)]
            elif (memory or not piece.memory_id) and len(piece.text) <= LONGEST_ADDITION_CHARS:
                added.append((heading, piece))
        return edited, added, present

    def _under_headings(self, pieces: Sequence[Piece]) -> Iterator[tuple[str, Piece]]:
        heading = ""
        for piece in pieces:
            if piece.type == "heading":
                heading = "" if piece.text == layout.title_of(self.path) else piece.text
            elif piece.type == "entry":
                yield heading, piece

    def _unchanged(self, piece: Piece) -> MemoryRecord | None:
        """The memory that the entry still says, even if its comment was stripped."""
        if memory := self.memories.get(piece.memory_id):
            return memory if wording(piece.text) == wording(memory.text) else None
        memory = None if piece.memory_id else self.wordings.get(wording(piece.text))
        return memory if memory and (memory.current or piece.label) else None

    def _kept(self, piece: Piece) -> str:
        """What stays of a piece that changes no memory. Another writer's words stay, as their own text."""
        if piece.type in ("stamp", "heading") or (piece.type == "entry" and self._is_ours(piece)):
            return ""
        return self.scrub(piece.untraced)

    def _is_ours(self, piece: Piece) -> bool:
        if not piece.memory_id:
            return not any(map(str.isalnum, piece.text)) or self._unchanged(piece) is not None
        if memory := self.memories.get(piece.memory_id):
            gone = memory.status == "forgotten"
            return gone or not self.trusts_files or self._unchanged(piece) is not None
        return piece.memory_id in self.written or not self.trusts_files  # erased; any other id is another store's

    def _without_remains(self, text: str) -> str:
        """The file without what is left of a damaged block."""
        pieces = split_pieces(without_markers(text, BLOCK).removeprefix(BOM))
        kept: list[Piece] = []
        after_ours = False
        for piece in pieces:
            ours = piece.type == "stamp" or self._is_remnant(piece)
            if ours:
                self._drop_own_headings(kept)
            elif after_ours and (piece.type == "blank" or (piece.type == "heading" and piece.text in self.headings)):
                continue
            else:
                kept.append(Piece(piece.type, self.scrub(piece.untraced)) if piece.memory_id else piece)
            after_ours = ours
        return (BOM if text.startswith(BOM) else "") + "".join(piece.raw for piece in kept)

    def _is_remnant(self, piece: Piece) -> bool:
        if piece.memory_id:
            return self._is_ours(piece)
        if piece.type == "entry" and piece.label:  # cut short, or stripped of its comment
            start = wording(piece.text_before_cut)
            return start in self.wordings or (
                not piece.raw.endswith("-->") and any(whole.startswith(start) for whole in self.wordings)
            )
        return "<" in piece.raw and len(piece.raw) < 80 and bool(_BROKEN_MARKER.fullmatch(piece.raw))

    def _drop_own_headings(self, kept: list[Piece]) -> None:
        last = next((n for n in reversed(range(len(kept))) if kept[n].type != "blank"), None)
        if last is not None and kept[last].raw.startswith("## ") and kept[last].text in self.headings:
            del kept[last:]


def _pair_rewritten(review: Review, vanished: list[MemoryRecord]) -> None:
    """A new line much like one that vanished is an edit that lost its comment."""
    for heading, piece in list(review.added):
        texts = {memory.text: memory for memory in vanished if memory.current}
        for close in get_close_matches(piece.text, texts, 1, SAME_ENTRY_SIMILARITY):
            vanished.remove(texts[close])
            review.added.remove((heading, piece))
            review.edited.append((texts[close], piece))
