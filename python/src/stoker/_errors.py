from __future__ import annotations


class StokerError(Exception):
    """Stoker cannot go on, as when its queue is unreachable or its engine has died."""

    __module__ = "stoker"


class UsageError(StokerError, ValueError):
    """An option or a name is wrong, or asks for what this machine does not have."""

    __module__ = "stoker"


class TaskError(StokerError):
    """A call's task ended without a result or an exception of its own: it crashed, timed out or was killed.

    `task` is its id for `stoker logs`, `state` is as in `stoker status`, and `log` is the end of its output.
    """

    __module__ = "stoker"

    def __init__(self, message: str, task: str = "", state: str = "", log: str = "") -> None:
        super().__init__(message)
        self.task = task
        self.state = state
        self.log = log


class RemoteTraceback(Exception):  # noqa: N818
    """The cause of an exception that a task raised, which shows where that happened."""
