"""Searches a home as its owner, after bringing the index up to date."""

from trident.audience import Caller
from trident.index.update import update_index
from trident.recall.search import Query, search

OWNER = Caller()


def hits(home, text, caller=OWNER, **options):
    return search(home, caller, Query(text, **options)).hits


def found(home, text, caller=OWNER, **options):
    """The texts found, best first."""
    update_index(home)
    return [hit.item.text for hit in hits(home, text, caller, **options)]
