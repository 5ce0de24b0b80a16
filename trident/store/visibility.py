"""Which rows a caller may see, as SQL."""

from trident.audience import NOBODY, Caller

Condition = tuple[str, list[object]]


def own_rows(caller: Caller) -> Condition:
    """`Caller.sees`, as SQL."""
    if caller.is_owner:
        return "agent = ?", [caller.agent]
    return "agent = ? AND audience = ? AND audience != ?", [caller.agent, caller.audience, NOBODY]


def visible_memories(caller: Caller) -> Condition:
    """The caller's own memories, and for the owner those that were shared with this agent."""
    sql, values = own_rows(caller)
    if caller.is_owner:
        return f"({sql} OR thread IN (SELECT thread FROM shares WHERE shares.agent = ?))", [*values, caller.agent]
    return sql, values
