"""The command line that `ps` and `pkill -f` see."""

from __future__ import annotations

import os
from contextlib import suppress

# In /proc/self/stat, counted from the field after the name.
BOUNDS = slice(45, 47)


def show(command: list[str]) -> None:
    with suppress(OSError), open("/proc/self/stat", "rb") as stat, open("/proc/self/mem", "wb", buffering=0) as memory:
        start, end = map(int, stat.read().rpartition(b")")[2].split()[BOUNDS])
        memory.seek(start)
        memory.write(os.fsencode("\0".join(command))[: end - start - 1].ljust(end - start, b"\0"))
