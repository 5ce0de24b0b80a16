"""Sign-in links, and the sessions that they open.

`page.json` holds only hashes keyed by the owner's token, so revoking that token ends every link and session.
"""

import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from trident.files import save_atomic
from trident.home import Home
from trident.server.tokens import OWNER_TOKEN, load_tokens, owner_token

Purpose = Literal["link", "session"]

LIFETIME: dict[Purpose, timedelta] = {"link": timedelta(hours=12), "session": timedelta(days=30)}
SIGN_IN_PATH = "/sign-in"
PAGE_PATH = "/page"

_LOCK = "page"
_EXPIRIES = TypeAdapter(dict[str, datetime])


@dataclass(frozen=True)
class Session:
    secret: str
    # Browsers send a cookie to every port of its host. Under a path that others cannot guess, they never get it.
    root: str
    form_token: str


def sign_in_link(home: Home, server_url: str) -> str:
    """It works once, so the copy in a browser's history is worth nothing."""
    return f"{server_url}{SIGN_IN_PATH}?code={_grant(home, 'link')}"


def open_session(home: Home, code: str) -> Session | None:
    with home.lock(_LOCK):
        return find_session(home, _grant(home, "session")) if _withdraw(home, "link", code) else None


def find_session(home: Home, secret: str) -> Session | None:
    if _digest(home, "session", secret) not in _load(home):
        return None
    return Session(secret, f"{PAGE_PATH}/{_digest(home, 'root', '')[:16]}", _digest(home, "form", secret))


def close_session(home: Home, session: Session) -> None:
    _withdraw(home, "session", session.secret)


def _grant(home: Home, purpose: Purpose) -> str:
    owner_token(home)
    secret = secrets.token_urlsafe(24)
    with home.lock(_LOCK):
        _save(home, _load(home) | {_digest(home, purpose, secret): home.now() + LIFETIME[purpose]})
    return secret


def _withdraw(home: Home, purpose: Purpose, secret: str) -> bool:
    with home.lock(_LOCK):
        expiries = _load(home)
        if held := expiries.pop(_digest(home, purpose, secret), None):
            _save(home, expiries)
    return held is not None


def _digest(home: Home, purpose: str, secret: str) -> str:
    token = load_tokens(home).get(OWNER_TOKEN)
    return hmac.digest(token.secret.encode(), f"{purpose}:{secret}".encode(), "sha256").hex() if token else ""


def _load(home: Home) -> dict[str, datetime]:
    try:
        expiries = _EXPIRIES.validate_json(_path(home).read_bytes())
    except (FileNotFoundError, ValidationError):
        return {}
    return {digest: expiry for digest, expiry in expiries.items() if digest and home.now() < expiry}


def _save(home: Home, expiries: dict[str, datetime]) -> None:
    save_atomic(_path(home), _EXPIRIES.dump_json(expiries))


def _path(home: Home) -> Path:
    return home.path / "page.json"
