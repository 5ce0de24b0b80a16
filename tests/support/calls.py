"""Calls tools as a model does, and fills a home as a sync does."""

from trident import Memory
from trident.audience import Caller
from trident.index.update import update_index
from trident.markdown.render import render
from trident.operations.definition import Call
from trident.operations.registry import TOOLS
from trident.signals.classify import classify
from trident.summaries.build import summarise


def call_tool(home, name, arguments=None, **caller):
    return TOOLS[name].run(Call(home, Caller(**caller), "tool"), arguments or {})


def learn(home, *transcripts):
    Memory(home).ingest(*transcripts)
    for stage in (classify, summarise, render, update_index):
        stage(home)
