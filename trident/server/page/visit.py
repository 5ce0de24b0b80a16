"""One request of the signed-in owner."""

from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from trident.audience import MAIN_AGENT, Caller
from trident.errors import TridentError
from trident.markdown.location import agents
from trident.operations.definition import Operation
from trident.server.page.rendering import HEADERS, html
from trident.server.page.sessions import Session
from trident.server.service import Service
from trident.stages import Report
from trident.store.database import reading

Result = TypeVar("Result")

MAX_PAGE = 100_000


class Visit:
    def __init__(self, service: Service, session: Session, request: Request, fields: Mapping[str, str]) -> None:
        self.home = service.home
        self.session = session
        self.agent = fields.get("agent") or MAIN_AGENT
        self.path = request.url.path.removeprefix(session.root)
        self.report = Report()
        self._service = service
        self._query = {name: value for name, value in request.query_params.items() if name not in ("did", "to")}
        self._fields = fields

    def field(self, name: str) -> str:
        return self._fields.get(name, "")

    def given(self, *names: str) -> dict[str, str]:
        """The fields that were filled in, as an operation's arguments."""
        return {name: self.field(name) for name in names if self.field(name).strip()}

    @property
    def page_number(self) -> int:
        text = self.field("page") or "1"
        if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MAX_PAGE):
            raise TridentError(f"A page's number is from 1 to {MAX_PAGE:,}.")
        return int(text)

    def run(self, operation: Operation[..., Result], /, **arguments: object) -> Result:
        call = self._service.call(Caller(self.agent), "owner")
        result = operation.run(call, arguments)
        self.report.add(call.report)
        return result

    def url(self, path: str = "/", /, **query: object) -> str:
        """A link that keeps the chosen agent, unless it names another."""
        query = {"agent": self.agent} | query
        kept = {name: value for name, value in query.items() if value and (name, value) != ("agent", MAIN_AGENT)}
        return f"{self.session.root}{path}{'?' * bool(kept)}{urlencode(kept)}"

    def here(self, **changes: object) -> str:
        return self.url(self.path, **self._query | changes)

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        if "agents" not in values:
            with reading(self.home) as db:
                values["agents"] = agents(db)
        return html(template, status, visit=self, home=self.home, **values)

    def go_to(self, url: str) -> Response:
        return RedirectResponse(url, 303, HEADERS)
