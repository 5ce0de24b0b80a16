"""Where transcripts come from, and whose words they are."""

from trident.settings.section import Section


class Sources(Section):
    """[sources]"""


class Owner(Section):
    """[owner]"""
