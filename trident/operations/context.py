"""What a caller is working on. It lives in a file, so that recall need not open the database."""

import json
from datetime import datetime, timedelta
from pathlib import Path

from trident.audience import Caller
from trident.files import save_atomic
from trident.home import Home
from trident.ids import make_id
from trident.operations.results import Context


def save_context(home: Home, caller: Caller, text: str, hours: float) -> Context:
    expires_at = home.now() + timedelta(hours=hours)
    save_atomic(_path(home, caller), json.dumps([text, expires_at.isoformat()], ensure_ascii=False).encode())
    return Context(text, expires_at)


def get_context(home: Home, caller: Caller) -> Context:
    try:
        text, expiry = json.loads(_path(home, caller).read_bytes())
    except FileNotFoundError:
        return Context()
    expires_at = datetime.fromisoformat(expiry)
    return Context(text, expires_at) if home.now() < expires_at else Context()


def drop_context(home: Home, caller: Caller) -> Context:
    _path(home, caller).unlink(missing_ok=True)
    return Context()


def context_id(caller: Caller) -> str:
    return make_id(caller.agent, caller.audience)


def _path(home: Home, caller: Caller) -> Path:
    return home.path / "context" / f"{context_id(caller)}.json"
