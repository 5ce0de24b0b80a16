"""Forgets a memory, or erases text for good."""

import shlex
from dataclasses import asdict, dataclass
from functools import partial
from itertools import pairwise
from typing import Any

from trident.errors import NotFoundError, TridentError
from trident.index.terms import terms_of
from trident.lifecycle import manage
from trident.notify import notify
from trident.operations.changing import change
from trident.operations.definition import Call, show_in_markdown
from trident.operations.finding import find, hit_entry
from trident.operations.lookup import memory_to_change
from trident.operations.results import Entry, Forgetting
from trident.signals.change.wording import JOINERS, Wording, read_wording
from trident.store.database import reading

MAX_CANDIDATES = 10
_SPEAKER = frozenset(terms_of("user owner"))  # an agent's word for "I"


@dataclass(frozen=True)
class Request:
    id: str
    query: str
    matching: str | None
    session: str | None


def carry_out(call: Call, request: Request, *, hard: bool, confirmed: bool) -> Forgetting:
    if sum([bool(request.id), bool(request.query), request.matching is not None, request.session is not None]) != 1:
        ways = "an id, --query, --matching or --session" if call.by_owner else "memoryId or query"
        raise TridentError(f"Say what to forget in exactly one way: {ways}.")
    if not hard and (confirmed or not (request.id or request.query)):
        raise TridentError(
            "--matching, --session and --confirm are for erasing. Add --hard, which first shows the plan."
        )
    if confirmed and request.query:
        raise TridentError("An erasure cannot be undone, so give the id. Without --confirm, the query shows it.")
    given = request.id
    if request.query:
        candidates, certain = _candidates(call, request.query)
        if not certain:
            return _left_undone(
                call, "Nothing was forgotten. Give the id of the one that you mean.", candidates=candidates
            )
        given = candidates[0].id
    return _erase(call, given, request, confirmed) if hard and call.by_owner else _hide(call, given, hard)


def _candidates(call: Call, query: str) -> tuple[list[Entry], bool]:
    """The memories that the query may mean, and whether it surely means the first."""
    hits = find(call, text=query, scope="memories", limit=5 * MAX_CANDIDATES, deep=True)
    own = [hit for hit in hits if hit.item.type == "memory" and call.caller.sees(hit.item.agent, hit.item.audience)]
    wanted = set(terms_of(query)) - _SPEAKER
    shared = {hit.item.id: len(wanted.intersection(terms_of(hit.item.text))) for hit in own}
    partly = [hit for hit in own if shared[hit.item.id]]
    wholly = [hit for hit in partly if shared[hit.item.id] == len(wanted)]
    matches = wholly or partly or own
    if not matches:
        raise NotFoundError("No memory matches those words. A search shows what there is.")
    certain = len(wholly) == 1 and _agrees(read_wording(query), read_wording(wholly[0].item.text))
    return [hit_entry(call, hit) for hit in matches[:MAX_CANDIDATES]], certain


def _agrees(query: Wording, memory: Wording) -> bool:
    """In what terms do not show: signs, a negation, and whom it is about. "My birthday" is not "Alice's birthday"."""
    written = set(memory.spelling.words)
    if not query.spelling.literals <= written or any(f"-{term}" in memory.terms for term in query.terms - memory.terms):
        return False
    if query.negated != memory.negated and (query.negated or query.terms >= memory.terms):
        return False
    return _said_of_oneself(query) <= _said_of_oneself(memory)


def _said_of_oneself(wording: Wording) -> set[str]:
    """The word that follows each "I" or "my"."""
    words = [word for word in wording.words if word.shape == "self" or word.shape not in JOINERS]
    return {following.term for word, following in pairwise(words) if word.shape == "self"}


def _hide(call: Call, given: str, erase_requested: bool) -> Forgetting:
    memory = change(call, given, partial(manage.forget, erase_requested=erase_requested))
    show_in_markdown(call, at_once=True)
    if not erase_requested:
        return Forgetting("Forgotten. It can be restored.", True, memory)
    target = f"{memory.id} --agent {shlex.quote(memory.agent)}"
    body = (
        f"The agent asked to erase memory {memory.id}, which is now hidden. "
        f"`trident forget {target} --hard --confirm` erases it, and `trident restore {target}` keeps it."
    )
    notify(call.home, f"erase {memory.id}:{call.home.now()}", "An erasure waits for you", body, memory.agent)
    return Forgetting("Hidden now. It is erased once the owner confirms.", True, memory)


def _erase(call: Call, given: str, request: Request, confirmed: bool) -> Forgetting:
    from trident.erasure.erase import erase
    from trident.erasure.plan import plan_erasure

    memory_id = None
    if given:
        with reading(call.home) as db:
            memory_id = memory_to_change(db, call.caller, given).id
    elif not call.caller.is_owner:
        raise TridentError("--matching and --session erase across audiences. Leave out --audience.")
    plan = plan_erasure(
        call.home, memory_id=memory_id, matching=request.matching, session=request.session, agent=call.caller.agent
    )
    shown = asdict(plan) | {"description": plan.describe()}
    if not confirmed:
        named = f"Memory {memory_id} was not" if memory_id else "Nothing was"
        return _left_undone(call, f"{named} erased. Add --confirm to erase this for good.", plan=shown)
    call.report.add(erase(call.home, plan))
    return Forgetting("Erased.", True, plan=shown)


def _left_undone(call: Call, outcome: str, **shown: Any) -> Forgetting:
    call.report.problems.append(outcome)
    return Forgetting(outcome, False, **shown)
