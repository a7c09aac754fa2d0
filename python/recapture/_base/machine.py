"""The cores and memory that this process may use, which a container may limit.

The libraries that know about containers each take longer to import than most calls take to run.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = *_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([cores or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def usable_memory() -> int:
    """In bytes."""
    import psutil

    limits = *_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")
    return min([int(psutil.virtual_memory().total), *(size for [size] in limits)])


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in those files of our control group and each above it, where they set a limit.

    Version 2 of control groups has one tree, with no name. Version 1 has one for each controller.
    """
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text("utf-8", "surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents) if controller in controllers.split(",") else ():
                with suppress(OSError, ValueError):  # No limit is spelt "max".
                    texts = ((_GROUPS / controller / folder / file).read_bytes() for file in files)
                    numbers = [int(word) for text in texts for word in text.split()]
                    if min(numbers) > 0:
                        yield numbers
