"""Keeps preloaded modules from a task until it imports them, and checks then that they are what it would have got."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from . import installed, randomness, variables
from .learner import Learner
from .preloads import Step, flush_streams


class Gate:
    def __init__(self, steps: list[Step], learner: Learner | None, refuse: Callable[[str], None]) -> None:
        """`refuse` is told why a step does not fit this task. If it returns, the step is used all the same."""
        self._hidden = list(steps)
        self._step_of = {name: step for step in steps for name in step.modules}
        self._learner = learner
        self._refuse: Callable[[str], None] | None = refuse
        self._start = dict(os.environ)
        self._path = list(sys.path)
        self._generators = randomness.states() if any(step.draws for step in steps) else {}
        self._lock = threading.RLock()

    def install(self) -> None:
        for name in self._step_of:
            sys.modules.pop(name, None)
        # Unlike a finder, this sees where an import ends, and which imports are nested in it.
        machinery: Any = sys.modules["_frozen_importlib"]
        original = machinery._find_and_load

        def _find_and_load(name: str, importer: object) -> object:
            learner = self._admit(name)
            if learner is None:
                return original(name, importer)
            with learner.watching(name):
                return original(name, importer)

        # Under this name, Python leaves the frame out of tracebacks and warnings.
        _find_and_load.__code__ = _find_and_load.__code__.replace(co_filename=original.__code__.co_filename)
        machinery._find_and_load = _find_and_load

    def finish(self) -> None:
        """The script has run. What is imported from now on is neither learned nor refused."""
        self._refuse = None
        if self._learner is not None:
            self._learner.stop()

    def _admit(self, name: str) -> Learner | None:
        """Reveals what this import needs, and returns the learner if that should watch it."""
        if self._hidden:
            parts = name.split(".")
            with self._lock:
                for count in range(1, len(parts) + 1):
                    step = self._step_of.get(".".join(parts[:count]))
                    if step is not None:
                        self._reveal_through(step)
        if self._learner is None or not self._learner.wants(name):
            return None
        if self._hidden:
            # This task takes another way than the one that the parent has learned.
            self._learner.stop()
            return None
        return self._learner

    def _reveal_through(self, wanted: Step) -> None:
        while any(step is wanted for step in self._hidden):
            reason = self._misfit(self._hidden[0])
            if reason and self._refuse:
                self._refuse(reason)
            self._reveal(self._hidden[0])
        # A submodule can be reached as an attribute of its package, without an import.
        for step in list(self._hidden):
            if step.name.partition(".")[0] in sys.modules and not self._misfit(step):
                self._reveal(step)

    def _misfit(self, step: Step) -> str | None:
        given = variables.changes(self._start, os.environ)
        for name, _ in sorted(given.items() ^ step.given.items(), key=lambda change: change[0]):
            if step.dependence.covers(name):
                return f"importing {step.name} depends on {name}, which differs between tasks"
        if step.draws and set(step.draws) & set(randomness.moved(self._generators, randomness.states())):
            return f"importing {step.name} {randomness.DISTURBS}"
        file = None if sys.path == self._path else installed.shadow(step.modules)
        return f"{file} takes the place of an installed module" if file else None

    def _reveal(self, step: Step) -> None:
        self._hidden = [other for other in self._hidden if other is not step]
        for name, module in step.modules.items():
            del self._step_of[name]
            sys.modules.setdefault(name, module)
        variables.apply(step.sets)
        if self._learner is not None:
            self._learner.set_by_imports.update(step.sets)
        for stream, text in step.output.items():
            if text:
                flush_streams()
                os.write(stream, text)
