"""Stoker keeps GPUs busy. This package runs Python functions and commands as its tasks."""

from __future__ import annotations

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._devices import Lease, gpus, lease
    from ._errors import StokerError, TaskError, UsageError
    from ._executor import Executor
    from ._jobs import Job, job, jobs, submit
    from ._metrics import log

__all__ = [
    "Executor",
    "Job",
    "Lease",
    "StokerError",
    "TaskError",
    "UsageError",
    "gpus",
    "job",
    "jobs",
    "lease",
    "log",
    "submit",
]

_MODULES = {
    "_devices": ("Lease", "gpus", "lease"),
    "_errors": ("StokerError", "TaskError", "UsageError"),
    "_executor": ("Executor",),
    "_jobs": ("Job", "job", "jobs", "submit"),
    "_metrics": ("log",),
}

if not TYPE_CHECKING:
    # The `stoker` command, and the plug-ins that other libraries load unasked, should not pay for the rest.
    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return globals().setdefault(name, getattr(importlib.import_module(f".{module}", __name__), name))
        raise AttributeError(f"module 'stoker' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
