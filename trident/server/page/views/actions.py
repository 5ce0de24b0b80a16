"""What the buttons on a memory do."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit

from starlette.responses import Response

from trident.errors import NotFoundError, TridentError
from trident.operations import writing
from trident.operations.definition import Operation
from trident.operations.reading import explain
from trident.server.page.views.items import item
from trident.server.page.visit import Visit

_ACTIONS: dict[str, Operation[..., Any]] = {
    operation.name: operation
    for operation in (writing.pin, writing.unpin, writing.forget, writing.restore, writing.confirm, writing.done)
}


def act(visit: Visit) -> Response:
    action, memory_id = visit.field("action"), visit.field("id")
    if action not in _ACTIONS:
        raise NotFoundError("There is no such action.")
    visit.run(_ACTIONS[action], id=memory_id)
    return _afterwards(visit, action, memory_id)


def edit(visit: Visit) -> Response:
    try:
        edited = visit.run(writing.edit, id=visit.field("id"), text=visit.field("text"))
    except TridentError as error:
        return item(visit, str(error))
    return _afterwards(visit, "edit", edited.id)


def plan_erasure(visit: Visit) -> Response:
    """The plan reads all stored text, which takes seconds in a large store. The page opens first, and asks for it."""
    memory = visit.run(explain, id=visit.field("id")).entry
    plan = visit.run(writing.forget, id=memory.id, hard=True).plan if visit.field("plan") else None
    visit.report.problems.clear()  # they say that nothing was erased yet, which the page says too
    return visit.page("erase", memory=memory, plan=plan)


def erase(visit: Visit) -> Response:
    """It answers with a page and not a redirect, since the copies out of reach are told only once."""
    visit.run(writing.forget, id=visit.field("id"), hard=True, confirm=True)
    return visit.page("outcome", heading="Erased", outcome="The memory and the words that it came from are gone.")


def _afterwards(visit: Visit, action: str, memory_id: str) -> Response:
    """Back to the view that held the button, which says what was done and offers to undo it."""
    if visit.report.problems:
        return visit.page("outcome", heading="Done in part", outcome="The change is stored, but something is left.")
    root = visit.session.root
    back = urlsplit(given if (given := visit.field("back")).startswith(f"{root}/") else f"{root}/items/{memory_id}")
    query = dict(parse_qsl(back.query)) | {"did": action, "to": memory_id}
    return visit.go_to(visit.url(back.path.removeprefix(root), **query))
