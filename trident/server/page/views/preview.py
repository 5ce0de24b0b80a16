"""What a turn would be given. It runs the code of a live turn, which changes nothing."""

from dataclasses import dataclass

from starlette.responses import Response

from trident.audience import OWNER, Caller
from trident.home import Home
from trident.operations.results import Entry
from trident.recall.block import count_tokens
from trident.server.page.visit import Visit
from trident.store.database import LOCK_TIMEOUT_SECONDS, reading
from trident.turns.injection import Prompt, inject
from trident.turns.turn import Turn

OCCASIONS = {"": "A chat", "subagent": "A subagent's task", "cron": "A scheduled job", "heartbeat": "A heartbeat"}


@dataclass(frozen=True, kw_only=True)
class _Supposed(Turn):
    """A turn whose audience and kind are chosen, where a live one's follow from what its host reports."""

    audience: str
    occasion: str

    @property
    def kind(self) -> str:
        return self.occasion or ("group" if self.audience.startswith("group:") else "main")

    def caller(self, home: Home) -> Caller:
        return Caller(self.agent, self.audience)


def preview(visit: Visit) -> Response:
    occasion = visit.field("occasion") if visit.field("occasion") in OCCASIONS else ""
    turn = _Supposed(agent=visit.agent, audience=visit.field("audience") or OWNER, occasion=occasion)
    injection = inject(visit.home, Prompt(turn=turn, prompt=visit.field("prompt")), LOCK_TIMEOUT_SECONDS)
    visit.report.problems += injection.problems
    with reading(visit.home) as db:
        sql = "SELECT audience FROM messages WHERE agent = $1 UNION SELECT audience FROM memories WHERE agent = $1"
        audiences = dict.fromkeys([OWNER, *sorted(db.column(sql, [visit.agent])), turn.audience])
    context = "\n".join(injection.blocks)
    return visit.page(
        "preview",
        audiences=list(audiences),
        occasions=OCCASIONS,
        switched_off=not visit.home.settings.conversations.of(turn.kind).inject,
        context=context,
        context_tokens=count_tokens(context),
        standing=injection.standing,
        standing_tokens=count_tokens(injection.standing),
        entries=[Entry.of(item) for item in injection.items],
    )
