"""The markdown buckets."""

from trident.settings.section import Section


class Markdown(Section):
    """[markdown]"""
