"""The markdown buckets."""

from pydantic import Field

from trident.settings.section import Section


class Markdown(Section):
    """[markdown]"""

    memory_file_chars: int = Field(20_000, ge=0)
    """The most that MEMORY.md may hold, your own text included. OpenClaw cuts the middle out of a longer one."""
    memory_block_chars: int = Field(12_000, ge=0)
    """The most that Trident's block may take of it."""
    file_limit_mb: float = Field(5, gt=0)
    """Past this size, a daily log or a topic's file continues in a new file."""
    entries_per_file: int = Field(500, ge=1)
    """It also continues after this many entries, so that a new memory never rewrites a long file."""
    entries_for_own_file: int = Field(5, ge=1)
    """A topic with fewer facts shares `general.md` with the other small ones."""
    most_deletions: int = Field(3, ge=0)
    """If more entries vanish from a block at once, it is restored and nothing is forgotten."""
    audit_entries: int = Field(200, ge=0)
    """How many of the latest events `memory/layer0/audit-log.md` shows."""
