"""What is injected into a turn."""

from trident.settings.section import Section


class Recall(Section):
    """[recall]"""
