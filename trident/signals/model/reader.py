"""A model together with its instructions, and the requests that it is sent. Nothing here touches the store."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from trident.errors import TridentError
from trident.home import Home
from trident.ids import make_id
from trident.llm.calls import Reply, Usage, call, most_usage
from trident.llm.endpoint import Endpoint, count_tokens, endpoint_of
from trident.signals.model.form import Findings, instructions

SCHEMA_TOKENS = 500
MESSAGE_SHARE = 0.8  # of the room in a request. The rest is for known memories, context and priorities.
SMALLEST_ROOM = 500


@dataclass(frozen=True, slots=True)
class Reader:
    endpoint: Endpoint
    instructions: str

    @classmethod
    def of(cls, home: Home, prompt: str) -> "Reader":
        reader = cls(endpoint_of(home.settings.llm), instructions(prompt, home.settings.kinds))
        if reader.room < SMALLEST_ROOM:
            raise TridentError("AGENT-PROMPT.md leaves no room for messages. Shorten it, or raise llm.context_tokens.")
        return reader

    @property
    def id(self) -> str:
        return make_id(self.endpoint.name, self.instructions)

    @property
    def room(self) -> int:
        """Tokens for the data of one request."""
        endpoint = self.endpoint
        return endpoint.context_tokens - endpoint.answer_tokens - count_tokens(self.instructions) - SCHEMA_TOKENS

    @property
    def message_room(self) -> int:
        return int(self.room * MESSAGE_SHARE)


@dataclass(frozen=True, slots=True)
class Request:
    reader: Reader
    pages: tuple[str, ...]  # one, unless a single message is too long for one call
    message_ids: tuple[str, ...]  # number n is at place n - 1
    memory_ids: tuple[str, ...]

    @property
    def most_usage(self) -> Usage:
        return sum((most_usage(self.reader.endpoint, self.reader.instructions, page) for page in self.pages), Usage())


def send_together(requests: Sequence[Request]) -> list[Reply[Findings]]:
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(_send, requests))


def _send(request: Request) -> Reply[Findings]:
    found, usage = Findings(statements=[]), Usage()
    for page in request.pages:
        reply = call(request.reader.endpoint, request.reader.instructions, page, Findings)
        usage += reply.usage
        if reply.answer is None:
            return Reply(None, reply.fault, usage)
        for statement in reply.answer.statements:
            statement.replaces_statements = [n + len(found.statements) for n in statement.replaces_statements if n > 0]
        found.statements += reply.answer.statements
    return Reply(found, None, usage)
