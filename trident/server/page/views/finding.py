"""The list of memories, and search."""

from collections.abc import Callable
from typing import Any, get_args

from starlette.responses import Response

from trident.errors import TridentError
from trident.items import Tier
from trident.operations import reading as operations
from trident.operations.results import Entry
from trident.server.page.visit import Visit

PAGE_SIZE = 50
HITS = 15
MORE_HITS = 100

SELECTIONS = {
    "": "Current",
    "pinned": "Pinned",
    "unconfirmed": "Unconfirmed",
    "forgotten": "Forgotten",
    "erase_requested": "To erase",
}

_TIERS = get_args(Tier)


def memories(visit: Visit) -> Response:
    def listed() -> dict[str, Any]:
        last = visit.page_number * PAGE_SIZE
        arguments: dict[str, object] = {**visit.given("kind", "tier", "sort", "since", "until", "unsure")}
        if (show := visit.field("show")) and show in SELECTIONS:
            arguments[show] = True
        found = visit.run(operations.list_memories, limit=last + 1, **arguments)
        return {"entries": found[last - PAGE_SIZE : last], "more": len(found) > last}

    return _with_form(visit, "memories", listed, selections=SELECTIONS, tiers=_TIERS)


def search(visit: Visit) -> Response:
    filters = visit.given("mode", "scope", "kind", "tier", "since", "until", "as_of", "deep", "include_forgotten")
    limit = MORE_HITS if visit.field("more") else HITS

    def found() -> dict[str, Any]:
        query = visit.given("query")
        hits: list[Entry] = visit.run(operations.search, **query, **filters, limit=limit, explain=True) if query else []
        return {"hits": hits, "more": len(hits) == limit < MORE_HITS}

    return _with_form(visit, "search", found, tiers=_TIERS, filters=filters)


def _with_form(visit: Visit, template: str, results: Callable[[], dict[str, Any]], **values: Any) -> Response:
    """A mistake in the form is shown in place of the results, and the form keeps what was typed."""
    try:
        return visit.page(template, problem="", **values, **results())
    except TridentError as error:
        return visit.page(template, 400, problem=str(error), **values)
