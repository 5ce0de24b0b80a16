"""Brings one agent's buckets in line with the store.

A file is recorded before it is written and again afterwards, so a kill at any point leaves only work to repeat.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from trident.errors import TridentError
from trident.home import Home
from trident.ids import make_id
from trident.markdown import layout
from trident.markdown.blocks import around_block, newline_of
from trident.markdown.compose import Frame, compose
from trident.markdown.disk import read_text, signature, swap_text
from trident.markdown.edits import Sheet, take_in
from trident.markdown.entries import BLOCK
from trident.markdown.files import LEARNINGS_FOLDER, files_in
from trident.markdown.location import folder_key, folder_of
from trident.markdown.plan import Page, plan_pages
from trident.markdown.records import Bucket, load_buckets, save_buckets, save_revisions
from trident.stages import Report, Runner
from trident.store.changes import waiting
from trident.store.database import Database, reading, transaction
from trident.store.items import memory_items
from trident.store.memories import get_memories

PASSES = 6
BATCH_ENTRIES = 4000
BLOCK_MARK = f"<!-- trident:begin {BLOCK} -->"

Job = tuple[Bucket, Page]


def touched(home: Home, buckets: Collection[Bucket]) -> list[Bucket]:
    """The files that are not as Trident left them."""
    folders = {place: str(folder_of(home, *place)) for place in {(b.agent, b.folder) for b in buckets}}
    return [b for b in buckets if signature(f"{folders[b.agent, b.folder]}/{b.path}") != b.signature]


@dataclass
class BucketWriter:
    home: Home
    agent: str
    folder: Path
    runner: Runner
    report: Report
    trusts_files: bool
    sheets: dict[Path, Sheet] = field(default_factory=dict)
    failed: set[Path] = field(default_factory=set)

    def update(self, everywhere: bool, other_folders: Collection[Path]) -> None:
        """With `everywhere`, look at every bucket, and not only at those whose memories changed."""
        if everywhere:
            self._adopt([self.folder, *other_folders])
        for _ in range(PASSES):
            if self._run_pass(everywhere):
                return
            everywhere = False
        self.report.problems.append("Another program keeps changing the markdown files. The next run finishes them.")

    def _adopt(self, folders: Collection[Path]) -> None:
        """Record every file that holds entries, including those that a restored store has never heard of."""
        found = {}
        for folder in folders:
            key = folder_key(self.home, self.agent, folder)
            for path in files_in(folder):
                if path.endswith(".md") and _holds_entries(folder / path):
                    found[key, path] = Bucket(self.agent, key, path, layout.series_of(path))
        here = folder_key(self.home, self.agent, self.folder)
        with transaction(self.home) as db:
            for bucket in load_buckets(db, self.agent):
                stale = bucket._replace(plan="")
                if bucket.folder != here and not _holds_entries(bucket.file(self.home)):
                    # The block left with its folder, which is no damage. Its checksum follows it, to tell what is.
                    if self.trusts_files and (arrived := found.get((here, bucket.path))):
                        found[here, bucket.path] = arrived._replace(checksum=arrived.checksum or bucket.checksum)
                    stale = Bucket(*bucket[:4])
                found[bucket.folder, bucket.path] = stale if self.trusts_files else Bucket(*bucket[:4])
            save_buckets(db, list(found.values()))

    def _run_pass(self, everywhere: bool) -> bool:
        with reading(self.home) as db:
            buckets = load_buckets(db, self.agent)
            edited = touched(self.home, buckets)
            jobs = [] if edited else self._plan(db, buckets, edited, everywhere)
        if edited:
            self._take_in(edited)
            with reading(self.home) as db:
                jobs = self._plan(db, buckets, edited, everywhere)
        finished, done = True, 0
        for batch in _batches([job for job in jobs if job[0].file(self.home) not in self.failed]):
            finished &= self._write(batch)
            done += len(batch)
            self.runner.progress("render", done, len(jobs))
        if failed := [job[0]._replace(plan="", signature="") for job in jobs if job[0].file(self.home) in self.failed]:
            with transaction(self.home) as db:
                save_buckets(db, failed)
        return finished

    def _take_in(self, buckets: Sequence[Bucket]) -> None:
        read = {bucket: self._read(bucket) for bucket in buckets}
        texts = {b: text for b, text in read.items() if text is not None and self._frame(b, text) is None}
        if texts:
            sheets = take_in(self.home, self.agent, texts, self.report, self.trusts_files)
            self.sheets |= {bucket.file(self.home): sheet for bucket, sheet in sheets.items()}

    def _plan(self, db: Database, buckets: list[Bucket], edited: list[Bucket], everywhere: bool) -> list[Job]:
        key = folder_key(self.home, self.agent, self.folder)
        stale = {*edited, *(bucket for bucket in buckets if not bucket.plan or bucket.folder != key)}
        changed = None if everywhere else {change.id for change in waiting(db, "markdown")}
        if not stale and changed == set():
            return []
        learnings = (self.folder / LEARNINGS_FOLDER).is_dir()
        series, pages = plan_pages(db, self.agent, learnings, changed, {bucket.series for bucket in stale})
        recorded = {(bucket.folder, bucket.path): bucket for bucket in buckets if bucket.series in series}
        jobs = []
        for page in pages:
            bucket = recorded.pop((key, page.path), Bucket(self.agent, key, page.path, page.series))
            if bucket.plan != page.plan or bucket in stale:
                jobs.append((bucket, page))
        return jobs + [(bucket, Page(bucket.path, bucket.series)) for bucket in recorded.values()]

    def _write(self, jobs: Sequence[Job]) -> bool:
        """False if a file has edits that must be taken in first."""
        from trident.schemas.buckets import ENTRIES
        from trident.schemas.checking import checked_rows

        old = {bucket: text for bucket, _ in jobs if (text := self._read(bucket)) is not None}
        frames = {bucket: frame for bucket, text in old.items() if (frame := self._frame(bucket, text))}
        with reading(self.home) as db:
            loaded = get_memories(db, {i for bucket, page in jobs if bucket in frames for i in page.memory_ids})
            sources = {item.id: item.sources for item in memory_items(db, loaded)}
        memories = {memory.id: memory for memory in loaded if memory.status == "active"}
        checked_rows(ENTRIES, [{name: getattr(each, name) for name in ENTRIES.columns} for each in memories.values()])
        new = {
            bucket: compose(
                self.home, bucket.path, frames[bucket], [memories[i] for i in page.memory_ids if i in memories], sources
            )
            for bucket, page in jobs
            if bucket in frames
        }
        # Without a checksum, a block that is gone after a kill is not taken for one that somebody removed.
        emptied = {bucket: bucket._replace(checksum="") for bucket, (_, ids) in new.items() if not ids}
        with transaction(self.home) as db:
            save_buckets(db, [emptied.get(bucket, bucket)._replace(plan="", signature="") for bucket, _ in jobs])
            save_revisions(db, self.agent, {bucket.path: ids for bucket, (_, ids) in new.items() if ids})
        written = [
            self._as_written(bucket, page, new[bucket][0])
            for bucket, page in jobs
            if bucket in new and self._swap(bucket, old[bucket], new[bucket][0])
        ]
        with transaction(self.home) as db:
            save_buckets(db, [b for b in written if b.plan], [b for b in written if not b.plan])
        settled = {bucket.file(self.home) for bucket in written if bucket.signature or not bucket.plan} | self.failed
        return all(bucket.file(self.home) in settled for bucket, _ in jobs)

    def _frame(self, bucket: Bucket, text: str) -> Frame | None:
        """What surrounds the block, or None while the text may hold an edit that the store lacks."""
        sheet = self.sheets.get(bucket.file(self.home))
        if sheet and sheet.text == text:
            return sheet.frame
        if make_id(text) == bucket.checksum:
            return Frame(*around_block(text, BLOCK), newline_of(text)) if BLOCK_MARK in text else Frame.ending(text)
        return None if text or bucket.checksum else Frame.ending(text)

    def _read(self, bucket: Bucket) -> str | None:
        try:
            return read_text(bucket.file(self.home))
        except TridentError as error:
            self._fail(bucket, error)
            return None

    def _swap(self, bucket: Bucket, old: str, new: str) -> bool:
        try:
            swapped = swap_text(bucket.file(self.home), old, new)
        except TridentError as error:
            self._fail(bucket, error)
            return False
        if swapped and new != old:
            self.report.counts["files_written"] += 1
        return swapped

    def _as_written(self, bucket: Bucket, page: Page, text: str) -> Bucket:
        seen = signature(bucket.file(self.home))
        untouched = self._read(bucket) == text  # an edit before the signature was taken would hide behind it
        alone = not "".join(around_block(text, BLOCK)).strip()
        return bucket._replace(plan=page.plan, signature=seen if untouched else "", checksum=make_id(text), alone=alone)

    def _fail(self, bucket: Bucket, error: TridentError) -> None:
        self.failed.add(bucket.file(self.home))
        self.report.add(Report(problems=[str(error)]))


def _holds_entries(file: Path) -> bool:
    try:
        return BLOCK_MARK in read_text(file)
    except TridentError:
        return False  # reported if it turns out to be a bucket, and by the stage that reads notes


def _batches(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    size = 0
    for job in jobs:
        batch.append(job)
        size += len(job[1].memory_ids)
        if size >= BATCH_ENTRIES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
