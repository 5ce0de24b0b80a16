"""The heartbeat, notifications and the guard."""

from trident.settings.section import Section


class Heartbeat(Section):
    """[heartbeat]"""


class Notify(Section):
    """[notify]"""


class Guard(Section):
    """[guard]"""
