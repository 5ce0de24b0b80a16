"""The memory server."""

from trident.settings.section import Section


class Server(Section):
    """[server]"""
