"""The imports that a parent has made for its tasks."""

from __future__ import annotations

import os
import signal
import sys
import weakref
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from . import hazards, installed, randomness, variables

LONGEST_IMPORT_SECONDS = 600
STREAMS = (1, 2)


class Step(NamedTuple):
    """One import that a script asked for, with all that it imported in turn."""

    name: str
    modules: dict[str, ModuleType]
    given: variables.Changes
    dependence: variables.Dependence
    draws: list[str]
    sets: variables.Changes
    output: dict[int, bytes]
    third_party: list[str]


class UnfitError(Exception):
    """An import has left this interpreter unfit to be forked."""


class Preloads:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.stamps = installed.Stamps()
        self.stamps.add(list(sys.modules.values()))
        self.environment = dict(os.environ)

    def add(self, lesson: dict[str, Any]) -> None:
        """Makes an import as the task that taught it did. Standard output and error must be files that can be read."""
        name = lesson["name"]
        known, generators, baseline = set(sys.modules), randomness.states(), hazards.Baseline()
        written = {stream: os.fstat(stream).st_size for stream in STREAMS}
        variables.apply(lesson["given"])
        before = dict(os.environ)
        signal.alarm(LONGEST_IMPORT_SECONDS)
        try:
            import_module(name)
        except BaseException as error:
            raise UnfitError(f"importing {name} works only after the script's own code") from error
        signal.alarm(0)
        sets = variables.changes(before, os.environ)
        variables.apply(variables.changes(os.environ, self.environment))
        output = {stream: _written_since(stream, size) for stream, size in written.items()}
        hazard = baseline.hazard() or ("starts a thread" if hazards.has_native_threads() else None)
        if hazard:
            raise UnfitError(f"importing {name} {hazard}")
        for generator, state in randomness.states().items():
            # The same state in two processes means that the import itself has seeded it.
            if state == lesson["generators"].get(generator) and generators.get(generator) != state:
                raise UnfitError(f"importing {name} seeds {generator}")
        modules = {key: module for key, module in list(sys.modules.items()) if key not in known}
        self.stamps.add(modules.values())
        dependence = variables.Dependence(*lesson["dependence"])
        third_party = [key for key, module in modules.items() if installed.is_third_party(module)]
        _keep_torch_operators()
        self.steps.append(Step(name, modules, lesson["given"], dependence, lesson["draws"], sets, output, third_party))

    def has_packages(self) -> bool:
        """Whether it has more than the standard library, which loads quickly anyway."""
        return any(step.third_party for step in self.steps)


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()


def _keep_torch_operators() -> None:
    """At exit PyTorch would take them out of its tables one by one, which only frees memory, and takes 40 ms."""
    for finalizer, details in list(vars(weakref.finalize)["_registry"].items()):
        if getattr(details.func, "__module__", None) == "torch.library":
            finalizer.atexit = False


def _written_since(stream: int, size: int) -> bytes:
    flush_streams()
    return os.pread(stream, os.fstat(stream).st_size - size, size)
