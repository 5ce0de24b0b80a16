"""The embedding model and the ranking."""

from trident.settings.section import Section


class Embedding(Section):
    """[embedding]"""


class Search(Section):
    """[search]"""
