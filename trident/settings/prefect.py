"""The Prefect server and the schedules."""

from trident.settings.section import Section


class Prefect(Section):
    """[prefect]"""


class Schedules(Section):
    """[schedules]"""
