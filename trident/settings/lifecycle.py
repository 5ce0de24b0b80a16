"""Tiers, their tuning, and what each kind of conversation contributes."""

from trident.settings.section import Section


class Tiers(Section):
    """[tiers]"""


class Tuning(Section):
    """[tuning]"""


class Conversations(Section):
    """[conversations]"""
