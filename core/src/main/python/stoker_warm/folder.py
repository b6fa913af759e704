"""A job's private folder, where clients find their parent and the agent listens for notices."""

from __future__ import annotations

import sys

# The client uses this module too, and cannot afford the import of `os`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
else:
    import posix as os

LONGEST_NOTICE = 1000


class Folder:
    """The files of one kind of task. All tasks of a kind, named by `key`, have the same parent."""

    def __init__(self, path: str, key: str) -> None:
        self.path = path
        self.key = key

    def file(self, suffix: str) -> str:
        return f"{self.path}/{self.key}.{suffix}"

    def has(self, suffix: str) -> bool:
        return os.access(self.file(suffix), os.F_OK)

    def count(self, suffix: str) -> int:
        """How many kinds of task have such a file."""
        return sum(name.endswith(f".{suffix}") for name in os.listdir(self.path))

    def mark(self, suffix: str) -> None:
        try:
            os.close(os.open(self.file(suffix), os.O_WRONLY | os.O_CREAT, 0o600))
        except OSError:
            pass

    def open_notices(self) -> int:
        """Fails once the agent has stopped serving the job."""
        return os.open(f"{self.path}/notices", os.O_WRONLY | os.O_NONBLOCK)

    def tell(self, notice: str) -> None:
        try:
            with open(self.open_notices(), "wb", buffering=0) as pipe:
                pipe.write(
                    notice.replace("\n", " ").encode(sys.getfilesystemencoding(), "surrogateescape")[:LONGEST_NOTICE]
                    + b"\n"
                )
        except OSError:
            pass

    def go_cold(self, target: str, reason: str) -> None:
        """From now on, tasks of this kind start cold."""
        self.mark("cold")
        self.tell(f"{target} starts cold, because {reason}")
