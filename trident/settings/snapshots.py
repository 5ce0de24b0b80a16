"""Snapshots and their remotes."""

from trident.settings.section import Section


class Snapshots(Section):
    """[snapshots]"""
