"""Imports LanceDB, which is most of what a command takes to start."""

import os
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any


@cache
def import_lancedb() -> Any:
    """Its REST client declares hundreds of pydantic validators, which local tables never use.

    Building each on its first use saves 40% of the import.
    """
    os.environ.setdefault("LANCEDB_LOG", "off")  # its warnings would land in every command's output
    defaults = {}
    with suppress(ImportError, AttributeError):  # pydantic offers no public switch, so a release may move this one
        defaults = import_module("pydantic._internal._config").config_defaults
    defaults["defer_build"] = True
    try:
        return import_module("lancedb")
    finally:
        defaults["defer_build"] = False
