"""Where each agent's buckets live."""

from pathlib import Path

from trident.audience import MAIN_AGENT, OWNER
from trident.home import Home
from trident.store.database import Database, reading
from trident.store.marks import get_mark, set_mark

_SHARED_MARK = "markdown.talks_to_others.{agent}"


def bucket_folder(home: Home, agent: str, db: Database | None = None) -> Path:
    """The user's workspace, or the home for an agent that also talks to others. Inside a visit, pass its `db`."""
    workspace, own = home.workspace(agent), home.own_workspace(agent)
    if workspace == own:
        return own
    if db is None:
        with reading(home) as visit:
            return bucket_folder(home, agent, visit)
    return own if talks_to_others(db, agent) else workspace


def talks_to_others(db: Database, agent: str) -> bool:
    """OpenClaw can show a workspace's files in any of the agent's conversations."""
    return bool(
        get_mark(db, _SHARED_MARK.format(agent=agent))
        or db.value("SELECT true FROM messages WHERE audience != ? AND agent = ? LIMIT 1", [OWNER, agent])
    )


def expect_others(db: Database, agent: str) -> None:
    """Keep the agent's buckets in the home from now on, without waiting for a stranger's first message."""
    set_mark(db, _SHARED_MARK.format(agent=agent), True)


def agents(db: Database) -> list[str]:
    stored = db.column("SELECT agent FROM messages UNION SELECT agent FROM memories UNION SELECT agent FROM buckets")
    return sorted({MAIN_AGENT, *db.home.settings.workspaces, *stored})


def folder_key(home: Home, agent: str, folder: Path) -> str:
    """How the store names a folder. The home's own has no path, so that a moved or copied home stays whole."""
    return "" if folder == home.own_workspace(agent) else str(folder)


def folder_of(home: Home, agent: str, key: str) -> Path:
    return Path(key) if key else home.own_workspace(agent)
