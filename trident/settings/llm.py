"""The language model that classifies and summarises."""

from trident.settings.section import Section


class Llm(Section):
    """[llm]"""
