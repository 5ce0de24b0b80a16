"""The files that people and agents read."""

import os
from pathlib import Path

from trident.health.checks.definition import check, fail_on
from trident.home import Home
from trident.markdown.blocks import find_blocks
from trident.markdown.buckets import touched
from trident.markdown.disk import read_text
from trident.markdown.entries import BLOCK
from trident.markdown.location import agents, bucket_folder, talks_to_others
from trident.markdown.records import load_buckets
from trident.settings.kinds import STANDING_FILE
from trident.store.database import reading

OPENCLAW_FILE_CHARS = 20_000


@check("Correct `workspace` or `workspaces` in trident.toml, or the folder's permissions.", needs="store")
def workspaces(home: Home) -> str:
    folders = _bucket_folders(home)
    nearest = {next(path for path in (folder, *folder.parents) if path.exists()) for folder in folders}
    fail_on(
        [f"Cannot write in {path}." for path in sorted(nearest) if not (path.is_dir() and os.access(path, os.W_OK))]
    )
    return f"Every agent's folder can be written ({len(folders)})."


@check(
    "`trident sync` writes the lists again. `trident snapshot restore --keep-later-writes` brings your text back.",
    needs="store",
    of_data=True,
)
def buckets(home: Home) -> str:
    with home.lock("markdown"):
        with reading(home) as db:
            written = [bucket for agent in agents(db) for bucket in load_buckets(db, agent) if bucket.signature]
        changed = [bucket.file(home) for bucket in touched(home, written)]
        bare = [path for path in changed if BLOCK not in {block.name for block in find_blocks(read_text(path))}]
    fail_on([f"{path} {'has lost its list' if path.exists() else 'is gone'}." for path in bare])
    return f"Every markdown file has its list ({len(written):,})."


@check("Move some of your own text to a file under memory/, where it stays searchable.", needs="store")
def standing_file(home: Home) -> str:
    sizes = {path: len(read_text(path)) for path in (folder / STANDING_FILE for folder in _bucket_folders(home))}
    fail_on(
        [
            f"{path} has {size:,} characters, and past {OPENCLAW_FILE_CHARS:,} OpenClaw cuts out the middle."
            for path, size in sizes.items()
            if size > OPENCLAW_FILE_CHARS
        ]
    )
    return f"{STANDING_FILE} fits in OpenClaw's prompt."


@check("Run `trident sync`, which moves Trident's lists into its home.", needs="store")
def exposure(home: Home) -> str:
    with reading(home) as db:
        shown = db.column("SELECT DISTINCT agent FROM buckets WHERE folder != ''")
        exposed = sorted(agent for agent in shown if talks_to_others(db, agent))
    fail_on([f"Agent {agent} talks to other people, and its workspace holds your memories." for agent in exposed])
    return "No workspace that others could be shown holds Trident's lists."


def _bucket_folders(home: Home) -> list[Path]:
    with reading(home) as db:
        return [bucket_folder(home, agent, db) for agent in agents(db)]
