"""What this process may use of the machine."""

import math
import os
import sys
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """Count the cores that CPU affinity and a container's quota leave."""
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    for names in _QUOTA_FILES:
        try:
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
        except (OSError, ValueError):  # No such controller, or its quota is "max".
            continue
        if quota > 0:
            cores = min(cores, math.ceil(quota / period))
    return cores


def launched(name: str, default: int) -> int:
    """What torchrun says of this process: RANK, WORLD_SIZE, or the LOCAL_ form of either."""
    is_launched = {"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"} <= set(os.environ)
    return int(os.environ.get(name, default)) if is_launched else default


def is_leader() -> bool:
    """Of several processes on one run, only the first prints and writes."""
    return launched("RANK", 0) == 0


def keep_freed_memory() -> None:
    """Stop glibc from handing memory back after each step, only to fault it in at the next."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        mallopt(trim_threshold, 256 << 20)
        mallopt(top_pad, 64 << 20)
        mallopt(mmap_threshold, 32 << 20)
