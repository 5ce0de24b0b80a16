"""Imports LanceDB, which is most of what a command takes to start."""

import os
import sys
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

REST_CLIENT = "lance_namespace_urllib3_client"
# Lance takes these from the environment alone.
_SETTINGS = {
    "LANCEDB_LOG": "off",  # its warnings would land in every command's output
    # Its buffers are sized for cloud storage, and add 200 MB to training the index of 500,000 messages.
    "LANCE_DEFAULT_FRAGMENT_READAHEAD": "2",
    "LANCE_SHUFFLE_BATCH_BYTES": str(16 << 20),
}


@cache
def import_lancedb() -> Any:
    """Its REST client declares hundreds of calls and pydantic validators, which local tables never use.

    Building each on its first use saves two thirds of the import.
    """
    for name, value in _SETTINGS.items():
        os.environ.setdefault(name, value)
    _run_on_first_use(REST_CLIENT)
    with ExitStack() as undo:

        def replace(values: dict[str, Any], name: str, value: object) -> None:
            undo.callback(values.__setitem__, name, values[name])
            values[name] = value

        with suppress(ImportError, AttributeError, KeyError):  # neither is a public switch, so a release may move it
            replace(import_module("pydantic._internal._config").config_defaults, "defer_build", True)
            if sys.version_info < (3, 12):  # LanceDB's decorator then disassembles its caller for each method
                replace(vars(import_module("overrides")), "override", import_module("typing_extensions").override)
        return import_module("lancedb")


def _run_on_first_use(name: str) -> None:
    """Let a package's modules be imported without its `__init__`, which importlib's LazyLoader would run for them."""
    if name in sys.modules or not (spec := find_spec(name)) or not (loader := spec.loader):
        return
    package = sys.modules[name] = module_from_spec(spec)

    def first_use(attribute: str) -> Any:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = first_use
