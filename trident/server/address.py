"""Where a home's server listens. It is written to `server.json` in the home once the server is ready."""

import json
import os
from pathlib import Path

from trident.errors import TridentError
from trident.files import save_atomic
from trident.home import Home

LOCK = "server"


def address_file(home: Home) -> Path:
    return home.path / "server.json"


def save_address(home: Home, url: str) -> None:
    save_atomic(address_file(home), json.dumps({"url": url, "pid": os.getpid()}).encode())


def server_url(home: Home) -> str | None:
    """None unless the server runs. A killed one leaves its file behind, but not its lock."""
    try:
        url = str(json.loads(address_file(home).read_bytes())["url"])
        with home.lock(LOCK, 0):
            return None
    except FileNotFoundError:
        return None
    except TridentError:
        return url
