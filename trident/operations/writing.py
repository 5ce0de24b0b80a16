"""The operations that change something."""

from typing import Annotated, Literal

from trident.items import Tier
from trident.operations.definition import About, Call, operation
from trident.operations.results import Context, Entry, Forgetting

MAX_MEMORY_CHARS = 4_000
MAX_LOG_CHARS = 20_000

MemoryId = Annotated[str, About("The memory's id, or its first characters.", ("memoryId", "id"))]
Statement = Annotated[
    str,
    About(
        f"One statement that is clear on its own, up to {MAX_MEMORY_CHARS:,} characters.", max_chars=MAX_MEMORY_CHARS
    ),
]


@operation("remember", tool="memory_store", writes=True)
def remember(
    call: Call,
    text: Statement,
    *,
    kind: Annotated[
        str,
        About(
            "correction, decision, preference, fact, deadline, project, lesson or another kind. "
            "The default is read from the text.",
            ("category",),
        ),
    ] = "",
    topic: Annotated[str, About("The project or topic that it is filed under.", max_chars=100)] = "",
    tier: Annotated[Tier | None, About("The tier that it starts in.")] = None,
    memory_type: Annotated[
        Literal["factual", "project", "episodic", "procedural"] | None,
        About("Sets how fast it ages. The default is its kind's."),
    ] = None,
    importance: Annotated[float, About("How much it matters.", minimum=0, maximum=1)] = 0.7,
    pinned: Annotated[bool, About("Keep it from decaying.")] = False,
    source: Annotated[str, About("Where it came from.")] = "",
) -> Entry:
    """Keep a lasting fact, decision, preference or lesson.

    A repeat strengthens the memory that exists, and an update replaces it.
    """
    from trident.operations import storing

    memory = storing.draft(
        call, text, kind, topic=topic, source=source, memory_type=memory_type, importance=importance, pinned=pinned
    )
    return storing.store(call, memory, tier)


@operation("log", tool="memory_update", writes=True)
def log(
    call: Call,
    text: Annotated[
        str, About(f"What to write down, up to {MAX_LOG_CHARS:,} characters.", ("entry",), max_chars=MAX_LOG_CHARS)
    ],
    *,
    section: Annotated[str, About("The heading that it goes under.", max_chars=100)] = "",
    tag: Annotated[str, About("A short label, such as decision.", max_chars=100)] = "",
) -> Entry:
    """Write an entry in today's log. It is durable and searchable on return.

    Use it before replying, for anything that must survive a restart or compaction.
    """
    from trident.operations.storing import write_ahead

    return write_ahead(call, text, section, tag)


@operation("forget", tool="memory_forget")
def forget(
    call: Call,
    id: Annotated[str, About("The memory's id, or its first characters.", ("memoryId", "id"), positional=True)] = "",
    *,
    query: Annotated[
        str, About("Words that describe it. If several memories match, they are listed and nothing changes.")
    ] = "",
    hard: Annotated[bool, About("Erase it for good, once the owner confirms.")] = False,
    confirm: Annotated[bool, About("Erase now. Without this, --hard only shows what would go.", only="owner")] = False,
    matching: Annotated[
        str | None, About("With --hard: erase this text wherever it is.", max_chars=MAX_MEMORY_CHARS, only="owner")
    ] = None,
    session: Annotated[str | None, About("With --hard: erase this conversation.", only="owner")] = None,
) -> Forgetting:
    """Hide a memory and the words that it came from. It can be restored, unless it is erased."""
    from trident.operations import forgetting

    request = forgetting.Request(id.strip(), query.strip(), matching, session)
    return forgetting.carry_out(call, request, hard=hard, confirmed=confirm)


@operation("restore", tool="memory_restore", writes=True)
def restore(call: Call, id: MemoryId) -> Entry:
    """Bring back a memory that was forgotten, archived or marked done."""
    from trident.operations.changing import change, manage

    return change(call, id, manage.restore)


@operation("pin", tool="memory_pin", writes=True)
def pin(call: Call, id: MemoryId) -> Entry:
    """Pin a memory, so that it never decays and comes first."""
    from trident.operations.changing import change, manage

    return change(call, id, lambda db, memory: manage.set_pinned(db, memory, True))


@operation("unpin", tool="memory_unpin", writes=True)
def unpin(call: Call, id: MemoryId) -> Entry:
    """Unpin a memory, so that it decays when it goes unused."""
    from trident.operations.changing import change, manage

    return change(call, id, lambda db, memory: manage.set_pinned(db, memory, False))


@operation("edit", writes=True)
def edit(call: Call, id: MemoryId, text: Statement) -> Entry:
    """Reword a memory. Its earlier version stays in its history."""
    from trident.operations.changing import change, manage
    from trident.operations.storing import storable

    masked = storable(call, text)
    return change(call, id, lambda db, memory: manage.edit(db, memory, masked, "owner"))


@operation("share", writes=True)
def share(
    call: Call,
    id: MemoryId,
    with_agent: Annotated[str, About("The agent that may see it too.")],
    *,
    stop: Annotated[bool, About("Stop sharing it with that agent.")] = False,
) -> Entry:
    """Let the owner see a memory through another agent too."""
    from trident.operations.changing import change, manage

    return change(call, id, lambda db, memory: manage.share(db, memory, with_agent, shared=not stop))


@operation("confirm", writes=True)
def confirm(call: Call, id: MemoryId) -> Entry:
    """Vouch for what an agent stored, so that it may enter MEMORY.md and the standing block."""
    from trident.operations.changing import change, manage

    return change(call, id, manage.confirm)


@operation("done", tool="memory_done", writes=True)
def done(call: Call, id: MemoryId) -> Entry:
    """Mark a deadline or task as done, which ends its reminders."""
    from trident.operations.finishing import finish

    return finish(call, id)


@operation("context set", tool="memory_set_context")
def set_context(
    call: Call,
    text: Annotated[str, About("What is being worked on.", max_chars=MAX_MEMORY_CHARS)],
    *,
    ttl_hours: Annotated[float, About("How long it holds.", ("ttlHours",), 0.01, 24 * 365)] = 4,
) -> Context:
    """Say what is being worked on, to steer recall towards it for some hours."""
    from trident.operations.context import save_context
    from trident.operations.storing import storable

    return save_context(call.home, call.caller, storable(call, text), ttl_hours)


@operation("context clear", tool="memory_clear_context")
def clear_context(call: Call) -> Context:
    """Stop steering recall."""
    from trident.operations.context import drop_context

    return drop_context(call.home, call.caller)
