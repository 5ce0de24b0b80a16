"""The files that a snapshot holds beside the tables: markdown, settings and tombstones."""

import gzip
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import tomlkit
from pydantic import SecretStr

from trident.erasure.tombstones import TOMBSTONES_FILE, load_tombstones, tombstones_path
from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import Home
from trident.markdown import audit_log, entries, ontology
from trident.markdown.blocks import find_blocks, outside_blocks, with_block
from trident.markdown.disk import read_text
from trident.markdown.files import STATE_BLOCK, memory_files
from trident.settings import SETTINGS_FILE, load_settings, read_toml
from trident.settings.kinds import STANDING_FILE
from trident.sources.exclusion import is_path_excluded
from trident.sources.masking import mask

MARKDOWN = "markdown/"
BESIDE = ".snapshot-"  # the copy's name does not end in .md, so it is not read as notes
COMPRESSED = ".gz"  # a file is stored again whenever one line changes

_VIEWS = {entries.BLOCK, audit_log.BLOCK, STATE_BLOCK}


def documents(home: Home, agents: Iterable[str]) -> dict[str, Path]:
    """Each file to copy, by its path in the export."""
    found = {SETTINGS_FILE: home.settings_file, TOMBSTONES_FILE: tombstones_path(home)}
    for agent in agents:
        roots = _roots(home, agent)
        for path in memory_files(home, agent):
            if place := next((place for place, root in roots.items() if path.is_relative_to(root)), None):
                relative = path.relative_to(roots[place]).as_posix()
                if not is_path_excluded(home, roots[place], relative):
                    escaped = relative.replace("%", "%25").replace("\\", "%5C")
                    found[f"{MARKDOWN}{home.own_workspace(agent).name}/{place}/{escaped}{COMPRESSED}"] = path
    return {name: path for name, path in found.items() if path.is_file()}


def agents_in(names: Iterable[str]) -> set[str]:
    return {unquote(name.split("/")[1]) for name in names if name.startswith(MARKDOWN)}


def exported(home: Home, name: str, path: Path) -> bytes:
    """What the snapshot holds for this file, which may be nothing."""
    if name == TOMBSTONES_FILE:
        return path.read_bytes()
    if name == SETTINGS_FILE:
        public = _without_secrets(read_toml(path), load_settings(path))
        return tomlkit.dumps(public).encode()
    try:
        text = _without_views(name.split("/", 3)[3].removesuffix(COMPRESSED), read_text(path))
    except TridentError:  # what cannot be read cannot be masked; the notes stage names the file and the cause
        return b""
    return packed(load_tombstones(home).scrub(mask(text))) if text else b""


def _without_views(relative: str, text: str) -> str:
    """Lists that are rendered from the tables change daily, and would be a third of what each snapshot adds.

    MEMORY.md stays whole: it is small, and shows what the agent was told.
    """
    if relative == ontology.GRAPH:
        return ontology.without_our_lines(text)
    blocks = {block.name for block in find_blocks(text)}
    if relative == STANDING_FILE or not (views := blocks & _VIEWS):
        return text
    if blocks == views and not outside_blocks(text).strip():
        return ""
    for view in views:
        text = with_block(text, view, "Trident writes this list again.")
    return text


def packed(text: str) -> bytes:
    return gzip.compress(encoded(text), mtime=0)


def unpacked(content: bytes) -> str:
    return decoded(gzip.decompress(content))


def decoded(content: bytes) -> str:
    """Text that `encoded` turns back into the same bytes, whatever they are."""
    return content.decode(errors="surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def restore_settings(home: Home, content: bytes, snapshot_id: str) -> Path | None:
    """Returns where the snapshot's settings were put, if the present ones differ and so stay."""
    if not home.settings_file.exists():
        save_atomic(home.settings_file, content)
    elif exported(home, SETTINGS_FILE, home.settings_file) != content:
        return _put_beside(home.settings_file, content, snapshot_id)
    return None


def restore_markdown(home: Home, name: str, content: bytes, snapshot_id: str) -> Path | None:
    """Returns where the snapshot's file was put, if the user's own text in the present one differs."""
    agent, place, relative = map(unquote, name.removeprefix(MARKDOWN).removesuffix(COMPRESSED).split("/", 2))
    root = _roots(home, agent)[place]
    path, text = root / relative, unpacked(content)
    if not path.resolve().is_relative_to(root.resolve()):
        raise PermissionError(0, "It leads outside the workspace", str(path))
    own = _own_words(relative, text)
    # A deleted file is soon back, with nothing in it but Trident's list.
    if not path.exists() or (own and not _own_words(relative, decoded(path.read_bytes()))):
        save_atomic(path, encoded(text))
    elif own and own != _own_words(relative, unpacked(exported(home, name, path))):
        return _put_beside(path, encoded(text), snapshot_id)
    return None


def _own_words(relative: str, text: str) -> list[str]:
    if relative == ontology.SCHEMA and text.startswith(ontology.OUR_SCHEMA):  # it has no blocks, and is written whole
        return []
    return outside_blocks(text).split()


def _put_beside(path: Path, content: bytes, snapshot_id: str) -> Path:
    beside = path.with_name(f"{path.name}{BESIDE}{snapshot_id}")
    save_atomic(beside, content)
    return beside


def _roots(home: Home, agent: str) -> dict[str, Path]:
    return {"workspace": home.workspace(agent), "home": home.own_workspace(agent)}


def _without_secrets(table: Mapping[str, Any], parsed: Any) -> dict[str, Any]:
    """The parsed settings tell which values are secret. Comments go too, since people keep old keys in them."""
    kept = {}
    for key, value in table.items():
        typed = parsed.get(key) if isinstance(parsed, dict) else getattr(parsed, key, None)
        if isinstance(value, dict):
            kept[key] = _without_secrets(value, typed)
        elif not _is_secret(typed) and mask(str(value)) == str(value):
            kept[key] = value
    return kept


def _is_secret(value: object) -> bool:
    return any(map(_is_secret, value)) if isinstance(value, list | tuple) else isinstance(value, SecretStr)
