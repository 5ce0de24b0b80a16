"""The memory server."""

from pydantic import Field, PositiveInt

from trident.settings.section import Section


class Server(Section):
    port: int = Field(default=7438, ge=0, le=65535)
    """The port on 127.0.0.1. With 0 a free one is taken, and written to `server.json` in the home."""
    max_request_bytes: PositiveInt = 16_000_000
    """Larger requests are refused."""
