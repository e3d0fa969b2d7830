"""Refuse a problem that will not fit in memory, before anything is allocated."""

from pathlib import Path

import psutil

from pml_bench.core.errors import TooLargeError

GIB = 2**30
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_limit() -> int:
    """Return the bytes one fit may plan on: half of the machine's or the container's memory."""
    total = psutil.virtual_memory().total
    try:
        return min(total, int(_CONTAINER_LIMIT.read_text())) // 2
    except (OSError, ValueError):  # no container, or its limit is "max"
        return total // 2


def require_memory(needed_bytes: float, what: str, alternative: str) -> None:
    """Raise TooLargeError, naming the need and the alternative, if the need is over the limit."""
    if needed_bytes > memory_limit():
        raise TooLargeError(
            f"{what} would need about {needed_bytes / GIB:.1f} GiB, over the limit of "
            f"{memory_limit() / GIB:.1f} GiB (half of this machine's memory). {alternative}"
        )
