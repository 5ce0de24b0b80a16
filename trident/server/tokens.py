"""Tokens, and the caller that each stands for. They are kept in `tokens.json` in the home."""

import json
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from trident.audience import MAIN_AGENT, OWNER, Caller
from trident.errors import NotFoundError, TridentError
from trident.files import save_atomic
from trident.home import Home

# owner: the owner in person. trusted: a program, such as the plugin, that names the caller of each request.
# bound: one agent and audience.
Role = Literal["owner", "trusted", "bound"]

OWNER_TOKEN = "owner"


class RefusedError(TridentError):
    """The token is valid, but not for this."""


@dataclass(frozen=True)
class Token:
    secret: str
    role: Role
    agent: str = MAIN_AGENT
    audience: str = OWNER

    def caller(self, agent: str | None, audience: str | None) -> Caller:
        """Who a request is from, given whom it names."""
        if self.role == "trusted" and not (agent and audience):
            raise RefusedError("With this token, name the caller in the Trident-Agent and Trident-Audience headers.")
        caller = Caller(self.agent if agent is None else agent, self.audience if audience is None else audience)
        if self.role == "bound" and caller != Caller(self.agent, self.audience):
            raise RefusedError("This token is bound to another agent or audience.")
        return caller


def tokens_file(home: Home) -> Path:
    return home.path / "tokens.json"


def load_tokens(home: Home) -> dict[str, Token]:
    """Read for each request, so that a revoked token stops working at once."""
    try:
        return {name: Token(**fields) for name, fields in json.loads(tokens_file(home).read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError):
        raise TridentError(f"{tokens_file(home)} is damaged. Delete it, and issue the tokens again.") from None


def find_token(home: Home, secret: str) -> Token | None:
    known = load_tokens(home).values()
    return next((token for token in known if secrets.compare_digest(token.secret.encode(), secret.encode())), None)


def owner_token(home: Home) -> str:
    return issue_token(home, OWNER_TOKEN, "owner")


def issue_token(home: Home, name: str, role: Role, caller: Caller | None = None) -> str:
    """The secret of the token with that name, which is made on first use."""
    caller = caller or Caller()
    if (name == OWNER_TOKEN) != (role == "owner"):
        raise TridentError(f"The name {OWNER_TOKEN} is kept for the owner's own token. Choose another.")
    with home.lock("tokens"):
        tokens = load_tokens(home)
        token = tokens.get(name) or Token(f"trident_{secrets.token_urlsafe(32)}", role, caller.agent, caller.audience)
        if (token.role, token.agent, token.audience) != (role, caller.agent, caller.audience):
            raise TridentError(f"A token named {name!r} gives other rights. Revoke it, or choose another name.")
        _save(home, tokens | {name: token})
    return token.secret


def revoke_token(home: Home, name: str) -> None:
    with home.lock("tokens"):
        tokens = load_tokens(home)
        if not tokens.pop(name, None):
            raise NotFoundError(f"No token is named {name!r}. `trident token list` shows them.")
        _save(home, tokens)


def _save(home: Home, tokens: dict[str, Token]) -> None:
    save_atomic(
        tokens_file(home), json.dumps({name: asdict(token) for name, token in tokens.items()}, indent=2).encode()
    )
