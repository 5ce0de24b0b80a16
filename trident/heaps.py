"""Bounds the memory that the C allocator keeps."""

import ctypes
import os
import sys
from contextlib import suppress

M_ARENA_MAX = -8  # from glibc's malloc.h
HEAPS = 2


def share_heaps() -> None:
    """LanceDB runs hundreds of threads. glibc gives them eight heaps a core, and each keeps what was freed in it.

    The number is fixed once a few threads have started, so this must come before any store is opened.
    """
    if sys.platform == "linux" and "MALLOC_ARENA_MAX" not in os.environ:
        os.environ["MALLOC_ARENA_MAX"] = str(HEAPS)  # for the processes in which Prefect runs flows
        with suppress(AttributeError):  # musl has one heap, and no such setting
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, HEAPS)
