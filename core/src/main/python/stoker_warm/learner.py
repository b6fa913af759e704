"""Watches the imports of one task, and teaches its parent those that other tasks could be spared."""

from __future__ import annotations

import os
import socket
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import FrameType

from . import channel, hazards, installed, randomness, variables
from .client import PER_TASK


class Learner:
    def __init__(self, parent: socket.socket) -> None:
        self._parent: socket.socket | None = parent
        self._pid = os.getpid()
        self._thread = threading.get_ident()
        self._importing = False
        self._start = dict(os.environ)
        self._untouched = randomness.states()
        self._seen: set[str] = set()
        self._users_files: set[str] = set()
        self.set_by_imports: variables.Changes = {}

    def wants(self, name: str) -> bool:
        """Whether this import is an outermost one, of an installed module, by the task itself."""
        is_own = self._pid == os.getpid() and self._thread == threading.get_ident()
        if self._parent is None or self._importing or not is_own or name in sys.modules:
            return False
        # Looking for a module may import others.
        self._importing = True
        try:
            return installed.would_be_installed(name)
        finally:
            self._importing = False

    @contextmanager
    def watching(self, name: str) -> Iterator[None]:
        self._importing = True
        self._send("importing")
        known, path, before = set(sys.modules), set(sys.path), dict(os.environ)
        unsettled, generators, baseline = self._unsettled(before), randomness.states(), hazards.Baseline()
        try:
            with variables.Reads() as reads:
                yield
            loaded = {key: module for key, module in list(sys.modules.items()) if key not in known}
            dependence = variables.Dependence(
                sorted(reads.names), reads.listed or installed.has_native_code(loaded.values())
            )
            after = randomness.states()
            draws, scripts_own = randomness.moved(generators, after), randomness.moved(self._untouched, generators)
            hazard = (
                baseline.hazard()
                or _misfit(loaded, tuple(set(sys.path) - path))
                or next(
                    (
                        f"depends on {each}, which may differ between tasks"
                        for each in unsettled
                        if dependence.covers(each)
                    ),
                    None,
                )
                or (randomness.DISTURBS if set(draws) & set(scripts_own) else None)
            )
            if hazard:
                self._send("unfit", f"importing {name} {hazard}")
                self.stop()
            else:
                self.set_by_imports.update(variables.changes(before, os.environ))
                self._untouched.update((each, after[each]) for each in after if each not in scripts_own)
                given = variables.changes(self._start, before)
                self._send(
                    "lesson",
                    {
                        "name": name,
                        "given": given,
                        "dependence": tuple(dependence),
                        "generators": after,
                        "draws": draws,
                    },
                )
        finally:
            self._send("idle")
            self._importing = False

    def stop(self) -> None:
        if self._parent is not None:
            self._parent.close()
            self._parent = None

    def _send(self, kind: str, content: object = None) -> None:
        try:
            if self._parent is not None:
                channel.send(self._parent, (kind, content))
        except OSError:
            # The script may have closed the descriptor, whose number is then no longer ours.
            if self._parent is not None:
                self._parent.detach()
            self._parent = None

    def _unsettled(self, environment: dict[str, str]) -> list[str]:
        """The variables that another task may have with other values when it gets to this place."""
        for name in sys.modules.keys() - self._seen:
            self._seen.add(name)
            file = installed.file_of(sys.modules.get(name))
            if installed.is_users(file) and file.endswith(".py"):
                self._users_files.add(file)
        reached = _lines_reached()
        names, fixed = set(PER_TASK), set(self.set_by_imports.items())
        for file in self._users_files:
            for line, name, value in variables.assignments(file):
                if line <= reached.get(file, line):
                    if value is None:
                        names.add(name)
                    fixed.add((name, value))
        names.update(name for name, _ in variables.changes(self._start, environment).items() - fixed)
        return sorted(names)


def _lines_reached() -> dict[str, int]:
    """How far each file that is being run has come."""
    lines = {}
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == "<module>":
            lines[frame.f_code.co_filename] = frame.f_lineno
        frame = frame.f_back
    return lines


def _misfit(loaded: Mapping[str, object], own_folders: tuple[str, ...]) -> str | None:
    """`own_folders` are those that the import has put on the path itself, as for code that it generates."""
    for name, module in loaded.items():
        file = installed.file_of(module)
        if name in hazards.PATCHING_MODULES:
            return f"loads {name}"
        if installed.is_users(file) and not file.startswith(own_folders) and name != "__mp_main__":
            return f"loads {file}, which is not installed"
    return None
