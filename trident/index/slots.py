"""Numbers each item so that the turns around a message have the numbers around its own."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from trident.ids import make_id
from trident.items import Item

if TYPE_CHECKING:
    from trident.store.database import Database

TURN_BITS = 20
TURN_MASK = (1 << TURN_BITS) - 1
TALK = ("user", "assistant")

_KEY_MASK = (1 << 62) - 1
_PART_STRIDE = 0x9E3779B97F4A7C15  # scatters later passages, far from any run of turns


def is_talk(item: Item) -> bool:
    return item.type == "message" and item.kind in TALK


def passage_key(slot: int, part: int) -> int:
    """The first passage's key is the item's slot."""
    return (slot + part * _PART_STRIDE) & _KEY_MASK


def slots_of(db: "Database", items: Collection[Item]) -> dict[str, int]:
    """Talk is counted by conversation, audience and month. Any other item stands alone.

    The month keeps the count cheap in a conversation that goes on for years.
    """
    slots = {item.id: _number(item.type, item.id) for item in items}
    talk = [item for item in items if is_talk(item)]
    if not talk:
        return slots
    turns = db.rows(
        """
        SELECT id, concat_ws(' ', agent, audience, conversation, date_trunc('month', time::TIMESTAMP)) AS thread,
               row_number() OVER (PARTITION BY agent, audience, conversation, date_trunc('month', time::TIMESTAMP)
                                  ORDER BY time, position, id) AS turn
        FROM messages
        WHERE conversation IN (SELECT unnest(?)) AND role IN ('user', 'assistant') AND text != ''
          AND time BETWEEN date_trunc('month', ?::TIMESTAMPTZ) AND ?
        QUALIFY id IN (SELECT unnest(?))
        """,
        [
            list({item.conversation for item in talk}),
            min(item.time for item in talk),
            max(item.time for item in talk),
            [item.id for item in talk],
        ],
    )
    return slots | {row["id"]: (_number(row["thread"]) & ~TURN_MASK) + row["turn"] for row in turns}


def _number(*parts: str) -> int:
    return int(make_id(*parts), 16) & _KEY_MASK
