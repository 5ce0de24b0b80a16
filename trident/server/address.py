"""Where a home's server listens. It is written to `server.json` in the home once the server is ready."""

import json
import os
from pathlib import Path

from trident.files import save_atomic
from trident.home import Home
from trident.runtime.locks import is_held

LOCK = "server"


def address_file(home: Home) -> Path:
    return home.path / "server.json"


def save_address(home: Home, url: str) -> None:
    save_atomic(address_file(home), json.dumps({"url": url, "pid": os.getpid()}).encode())


def server_url(home: Home) -> str | None:
    """None unless the server runs. A killed one leaves its file behind, but not its lock."""
    try:
        url = str(json.loads(address_file(home).read_bytes())["url"])
    except FileNotFoundError:
        return None
    return url if is_held(home, LOCK) else None
