"""What the owner is working on now, as the workspace says it."""

from collections.abc import Sequence
from contextlib import suppress

from trident.erasure.tombstones import load_tombstones
from trident.errors import TridentError
from trident.home import Home
from trident.markdown.blocks import outside_blocks
from trident.markdown.disk import read_text
from trident.markdown.entries import without_entries
from trident.markdown.files import PRIORITY_FILES, files_in
from trident.sources.masking import mask


def priorities(home: Home, agent: str, names: Sequence[str] = PRIORITY_FILES) -> str:
    """SESSION-STATE.md and HEARTBEAT.md without Trident's own blocks, masked. It opens no store."""
    folder = home.workspace(agent)
    paths = {path.lower(): path for path in files_in(folder, top_only=True)}
    texts = []
    for name in names:
        if path := paths.get(name.lower()):
            with suppress(TridentError):  # the stage that reads notes reports it
                texts.append("\n".join(without_entries(outside_blocks(read_text(folder / path))).splitlines()).strip())
    return load_tombstones(home).scrub(mask("\n\n".join(filter(None, texts))))
