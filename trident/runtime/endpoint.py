"""Where Prefect's API is, and how to be let in."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

from trident.files import save_atomic
from trident.home import Home
from trident.runtime.locks import SERVER_LOCK, WORKER_LOCK, is_held


@dataclass(frozen=True)
class Endpoint:
    api_url: str
    auth: str = field(default="", repr=False)
    api_key: str = field(default="", repr=False)

    @property
    def ui_url(self) -> str:
        return self.api_url.removesuffix("/api")


def configured_endpoint(home: Home) -> Endpoint | None:
    """The user's own server. Prefect's variables and profiles do not count: they may be for other work."""
    prefect = home.settings.prefect
    if prefect.api_url is None:
        return None
    auth, api_key = (secret.get_secret_value() if secret else "" for secret in (prefect.auth, prefect.api_key))
    return Endpoint(prefect.api_url.rstrip("/"), auth, api_key)


def lasting_endpoint(home: Home) -> Endpoint | None:
    """The server of `trident up`, if it is running."""
    return Endpoint(address_file(home).read_text(), login(home)) if is_held(home, SERVER_LOCK) else None


def worker_is_up(home: Home) -> bool:
    return is_held(home, WORKER_LOCK)


def address_file(home: Home) -> Path:
    return home.prefect / "address"


def login_file(home: Home) -> Path:
    return home.prefect / "login"


def login(home: Home) -> str:
    """`user:password` for Trident's own servers, made on first use."""
    path = login_file(home)
    with home.lock("prefect-login"):
        if not path.exists() or not path.read_text().strip():
            save_atomic(path, f"trident:{secrets.token_urlsafe(24)}\n".encode())
        return path.read_text().strip()
