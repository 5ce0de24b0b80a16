"""The Python API."""

import inspect
import logging
import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar, cast, overload

from trident.audience import MAIN_AGENT, OWNER, Caller
from trident.errors import TridentError
from trident.home import Home
from trident.operations import reading, writing
from trident.operations.definition import Arguments, Call, Operation, Result
from trident.stages import Report

if TYPE_CHECKING:
    from _typeshed import StrPath

Returned = TypeVar("Returned", covariant=True)

log = logging.getLogger("trident")


class Method(Protocol[Arguments, Returned]):
    """An operation's own parameters, and `agent` and `audience` for this call alone."""

    @overload
    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned: ...
    @overload
    def __call__(self, *args: Any, agent: str, **kwargs: Any) -> Returned: ...
    @overload
    def __call__(self, *args: Any, audience: str, **kwargs: Any) -> Returned: ...


class _Offered(Generic[Arguments, Result]):
    """Makes an operation a method that `help`, editors and type checkers understand."""

    def __init__(self, operation: Operation[Arguments, Result]) -> None:
        self.function = _as_function(operation)

    def __get__(self, memory: "Memory | None", owner: type) -> Method[Arguments, Result]:
        return cast(Method[Arguments, Result], self.function.__get__(memory, owner))


def _as_function(operation: Operation[..., Result]) -> Callable[..., Result]:
    def method(
        self: "Memory", *args: Any, agent: str | None = None, audience: str | None = None, **kwargs: Any
    ) -> Result:
        caller = Caller(
            self.caller.agent if agent is None else agent, self.caller.audience if audience is None else audience
        )
        call = Call(self.home, caller, "owner")
        result = operation.run(call, {**operation.signature.bind_partial(*args).arguments, **kwargs})
        for line in call.report.problems + call.report.notices:
            log.warning(line)
        return result

    offered = operation.parameters("owner")
    itself, _, agent, audience, _ = inspect.signature(method).parameters.values()
    own = [
        (declared := operation.signature.parameters[parameter.name]).replace(annotation=declared.annotation.__origin__)
        for parameter in offered
    ]
    described = [f"{parameter.name}: {parameter.about.help}" for parameter in offered]
    method.__name__ = method.__qualname__ = operation.name
    method.__doc__ = "\n".join([operation.description, "", *described])
    vars(method)["__signature__"] = operation.signature.replace(parameters=[itself, *own, agent, audience])
    return method


class Memory:
    """A Trident home, used as its owner. It holds no file open, and threads may share it.

    `agent` and `audience` say whose memory to use. Every method also takes them, for one call.
    Notices go to the `trident` logger, and failures are raised as `TridentError`.
    """

    def __init__(self, home: "StrPath | Home | None" = None, *, agent: str = MAIN_AGENT, audience: str = OWNER) -> None:
        self.home = home if isinstance(home, Home) else Home.open(home)
        self.caller = Caller(agent, audience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Every write is durable when it returns, so nothing is left to do."""

    def ingest(
        self,
        *paths: str | os.PathLike[str],
        agent: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> Report:
        """Store and index transcripts, or folders of them. The next sync classifies them.

        Without a path it reads OpenClaw's state folder and `sources.paths`.
        """
        from trident.index.update import update_index
        from trident.operations.finding import period
        from trident.sources.ingest import ingest

        if not self.caller.is_owner:
            raise TridentError("Only the owner ingests. Give each message's audience in its transcript.")
        span = period(self.home, since, until)
        agent = agent or (self.caller.agent if self.caller.agent != MAIN_AGENT else None)
        files = [Path(path).expanduser() for path in paths]
        report = ingest(self.home, files, agent=agent, since=span["since"], until=span["until"])
        report.add(update_index(self.home))
        for problem in report.problems:
            log.warning(problem)
        return report

    search = _Offered(reading.search)
    recall = _Offered(reading.recall)
    list = _Offered(reading.list_memories)
    get = _Offered(reading.get)
    expand = _Offered(reading.expand)
    explain = _Offered(reading.explain)
    graph = _Offered(reading.graph)
    stats = _Offered(reading.stats)
    remember = _Offered(writing.remember)
    log = _Offered(writing.log)
    forget = _Offered(writing.forget)
    restore = _Offered(writing.restore)
    pin = _Offered(writing.pin)
    unpin = _Offered(writing.unpin)
    edit = _Offered(writing.edit)
    share = _Offered(writing.share)
    confirm = _Offered(writing.confirm)
    done = _Offered(writing.done)
    set_context = _Offered(writing.set_context)
    clear_context = _Offered(writing.clear_context)
