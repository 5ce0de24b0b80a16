"""Changes trident.toml for the user, keeping their comments and layout."""

from collections.abc import Sequence
from pathlib import Path

import tomlkit

from trident.files import save_atomic


def save_setting(path: Path, key: Sequence[str], value: object) -> None:
    """Set a key such as ("owner", "ids"). None removes it."""
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    *sections, name = key
    table = document
    for section in sections:
        table = table.setdefault(section, tomlkit.table())
    if value is None:
        table.pop(name, None)
    else:
        table[name] = value
    save_atomic(path, tomlkit.dumps(document).encode())
