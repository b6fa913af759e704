"""Lets a task end by Python's own shutdown, without the second that it takes to dismantle the preloaded packages."""

from __future__ import annotations

import ctypes
import gc
import io
import sys
import weakref
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any

from .preloads import Step

# The parent freezes this cycle, so the collector never frees what it holds.
_kept: list[object] = []
_kept.append(_kept)

# Python's shutdown needs these in their place.
DISMANTLED = frozenset(("__main__", "builtins", "sys", "warnings", "encodings", "io", "_io"))
_STREAM = io.IOBase.__base__ or io.IOBase


def thaw(containers: Iterable[object]) -> None:
    """Hands frozen objects back to the collector, which would otherwise never finalise what they refer to."""
    for container in containers:
        if gc.is_tracked(container):
            ctypes.pythonapi.PyObject_GC_UnTrack(ctypes.py_object(container))
            ctypes.pythonapi.PyObject_GC_Track(ctypes.py_object(container))


def spare(steps: list[Step], own: list[str]) -> None:
    """Call this after the last `atexit` function. Python dismantles only what is in `sys.modules`.

    `own` names the modules that the parent had before its first step.
    """
    _kept.append(steps)
    for names in (own, *(step.modules for step in steps)):
        _kept.append([sys.modules.pop(name, None) for name in names if name not in DISMANTLED])
    # Python frees the task's own modules, and then clears those that are still referred to, the newest first.
    last = sys.modules[__name__] = ModuleType(__name__)
    vars(last)["files"] = _OpenFiles()
    _kept.append(last)


class _OpenFiles:
    """Closes the task's files that a spared package still refers to."""

    def __init__(self) -> None:
        files = sorted((each for each in gc.get_objects() if issubclass(type(each), _STREAM)), key=_depth)
        self._files: list[Any] = [weakref.ref(file) for file in files]

    def __del__(self) -> None:
        for file in self._files:
            with suppress(Exception):
                if file() not in (None, sys.stdout, sys.stderr):
                    file().close()


def _depth(file: object) -> int:
    """A wrapper, such as gzip's, must be closed before the file that it writes to."""
    layers = ((io.TextIOWrapper, 0), ((io.BufferedWriter, io.BufferedRandom), 2), (io.FileIO, 3))
    return next((depth for kind, depth in layers if isinstance(file, kind)), 1)
