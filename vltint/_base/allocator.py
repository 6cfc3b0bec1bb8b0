"""How a process that runs a large network gets its memory."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h
_MOST_IDLE_BYTES = 2**30
TUNABLES = "GLIBC_TUNABLES"  # which glibc reads only as a process starts


def reuse_freed_memory(keeps_all: bool = False) -> None:
    """glibc hands each large block back to the system, so every layer of a detector would fault its map in anew.

    This holds for the whole process, so our commands call it and the library does not.
    A large model frees gigabytes after each step and needs them for the next, so its jobs set `keeps_all`.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1 if keeps_all else _MOST_IDLE_BYTES)


def tunables_for_training() -> str:
    """The value of TUNABLES for a training on the CPU, which then needs a tenth less memory. The user's values win.

    Aligning a tensor leaves a sliver beside it. glibc would cache the slivers, so freed tensors could not merge.
    """
    return ":".join(filter(None, ["glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0", os.environ.get(TUNABLES)]))
