"""Paths and lists as people type them into trident.toml."""

import os
import re
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator

T = TypeVar("T")


def _without_escapes(text: str) -> str:
    """TOML reads "D:\\temp\\notes" without complaint, as a tab and a line break among letters."""
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError("a backslash was read as an escape. Put a Windows path in single quotes")
    return text


def _as_path(value: object) -> object:
    """What is refused here would otherwise become the name of a new folder inside the home."""
    if not isinstance(value, str):
        return value
    path = os.path.expandvars(_without_escapes(value).strip()).replace("\\", "/")
    if not path:
        raise ValueError("the path is empty")
    if os.path.expanduser(path).startswith(("$", "%", "~")):  # noqa: PTH111  (Path.expanduser raises)
        raise ValueError(f"{path.partition('/')[0]} is not known here. Write the path in full, or start it with ~/")
    if re.match(r"[A-Za-z]:/", path) and os.name != "nt":
        raise ValueError("this system has no drive letters. Under WSL, C:\\ is /mnt/c/")
    return path


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


Location = Annotated[str, AfterValidator(_without_escapes)]  # a path, a URL or a pattern
UserPath = Annotated[Path, BeforeValidator(_as_path)]
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
