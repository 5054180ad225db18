"""Find the cores that this process may use and its rank under torchrun, and tune its memory."""

import math
import os
import sys
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
# The files that give the CPU quota and then its period, under cgroup v2 and under v1.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
_TORCHRUN_VARIABLES = {"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"}
# The parameters of glibc's mallopt, as malloc.h numbers them.
_M_TRIM_THRESHOLD = -1
_M_TOP_PAD = -2
_M_MMAP_THRESHOLD = -3
_MEBIBYTE = 1 << 20


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """Return the number of cores that CPU affinity and any container's quota allow."""
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    for file_names in _QUOTA_FILES:
        try:
            text = " ".join((cgroup / name).read_text() for name in file_names)
            quota, period = map(int, text.split())
        except (OSError, ValueError):  # No such controller, or its quota is "max".
            continue
        if quota > 0:
            cores = min(cores, math.ceil(quota / period))
    return cores


def torchrun_variable(name: str, default: int) -> int:
    """Return a variable that torchrun sets, or `default` if it did not launch this process.

    The variables are RANK, WORLD_SIZE, and the LOCAL_ form of either.
    """
    is_under_torchrun = _TORCHRUN_VARIABLES.issubset(os.environ)
    return int(os.environ.get(name, default)) if is_under_torchrun else default


def is_leader() -> bool:
    """Return whether this process has rank 0. Only that one of a run prints and writes files."""
    return torchrun_variable("RANK", 0) == 0


def keep_freed_memory() -> None:
    """Stop glibc from handing memory back after each step, only to fault it in at the next."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TRIM_THRESHOLD, 256 * _MEBIBYTE)
        mallopt(_M_TOP_PAD, 64 * _MEBIBYTE)
        mallopt(_M_MMAP_THRESHOLD, 32 * _MEBIBYTE)
