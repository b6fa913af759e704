"""The warm interpreter. It imports what its tasks teach it, and forks a task for each client."""

from __future__ import annotations

import atexit
import gc
import marshal
import os
import select
import socket
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

from . import channel, ending, installed, watcher
from .folder import Folder
from .invocation import Invocation
from .preloads import STREAMS, Preloads, UnfitError
from .script import Script
from .task import Task

IDLE_SECONDS = 300

# While a task is teaching imports, others wait for them: until it has made none for a moment, or at most a minute.
QUIET_SECONDS = 0.2
LONGEST_WAIT_SECONDS = 60


def main(path: list[str]) -> None:
    """`path` is `sys.path` as Python set it up. The listening socket is standard input."""
    folder_path, key, *words = sys.argv[2:]
    invocation = Invocation(words)
    # With a safe path, Python puts nothing of the script's in front.
    sys.path[:] = [invocation.first_path(), *path[1:]] if path[0] == "" else path
    sys.argv[:] = [invocation.target]
    for name in [name for name in sys.modules if name.partition(".")[0] == __package__]:
        del sys.modules[name]
    Parent(Folder(folder_path, key), invocation).serve().run()


class Parent:
    def __init__(self, folder: Folder, invocation: Invocation) -> None:
        self._folder = folder
        self._target = invocation.target
        self._script = Script(invocation)
        self._listener = socket.socket(fileno=os.dup(0))
        self._agent = folder.open_notices()
        self._redirect_streams()
        self._preloads = Preloads()
        self._lessons: list[dict[str, Any]] = []
        self._learns = True
        self._teacher: socket.socket | None = None
        self._taught_until = 0.0
        self._waiting_since: float | None = None
        self._watchers: set[int] = set()
        self._served = 0
        # Registered before any package's function, this runs after them all.
        atexit.register(ending.spare, self._preloads.steps, list(sys.modules))

    def serve(self) -> Task:
        """Returns only in a forked task."""
        self._recall()
        busy_at = time.monotonic()
        while time.monotonic() - busy_at < IDLE_SECONDS:
            events = self._await_events()
            if self._agent in events:
                break
            if self._teacher is not None and self._teacher.fileno() in events:
                self._hear(self._teacher)
            elif self._listener.fileno() in events and self._is_ready():
                task = self._fork()
                if task is not None:
                    return task
            self._watchers = {pid for pid in self._watchers if _is_running(pid)}
            busy_at = time.monotonic() if self._watchers else busy_at
        _leave()

    def _await_events(self) -> set[int]:
        watched = select.poll()
        # The agent's pipe reports an error once the agent has closed it.
        watched.register(self._agent, 0)
        if self._teacher is not None:
            watched.register(self._teacher, select.POLLIN)
        if self._waiting_since is not None:
            watched.poll(10)
        watched.register(self._listener, select.POLLIN)
        return {number for number, _ in watched.poll(1000)}

    def _is_ready(self) -> bool:
        now = time.monotonic()
        self._waiting_since = self._waiting_since or now
        return now > min(self._taught_until, self._waiting_since + LONGEST_WAIT_SECONDS)

    def _hear(self, teacher: socket.socket) -> None:
        try:
            kind, content = channel.receive(teacher)
        except OSError:
            teacher.close()
            self._teacher, self._taught_until = None, 0.0
            return
        if kind == "lesson":
            self._learn(content)
        elif kind == "unfit":
            self._stop_learning(content)
        # Only the first task's imports are worth waiting for.
        if self._served == 1:
            self._taught_until = time.monotonic() + (LONGEST_WAIT_SECONDS if kind == "importing" else QUIET_SECONDS)

    def _learn(self, lesson: dict[str, Any]) -> None:
        try:
            self._preloads.add(lesson)
        except UnfitError as error:
            self._start_afresh(str(error))
        self._lessons.append(lesson)

    def _stop_learning(self, reason: str) -> None:
        self._learns = False
        if not self._preloads.has_packages():
            self._folder.go_cold(self._target, reason)
            _leave()
        self._folder.tell(f"{self._target} makes some of its imports itself, because {reason}")

    def _start_afresh(self, reason: str) -> NoReturn:
        """Leaves the imports that did no harm to a new interpreter, which the next client starts."""
        with suppress(OSError), open(self._folder.file("lessons"), "wb") as file:
            marshal.dump((self._lessons, reason), file)
        _leave()

    def _recall(self) -> None:
        try:
            with open(self._folder.file("lessons"), "rb") as file:
                lessons, reason = marshal.load(file)
        except (OSError, EOFError):
            return
        for lesson in lessons:
            self._learn(lesson)
        self._stop_learning(reason)

    def _fork(self) -> Task | None:
        if self._preloads.stamps.have_changed():
            with suppress(OSError):
                os.unlink(self._folder.file("lessons"))
            _leave()
        shadow = installed.shadow(sys.modules)
        if shadow:
            self._folder.go_cold(self._target, f"{shadow} takes the place of an installed module")
            _leave()
        client, _ = self._listener.accept()
        lessons = None
        self._waiting_since = None
        self._served += 1
        if self._served == 1 and self._learns:
            self._taught_until = time.monotonic() + QUIET_SECONDS
        elif self._served <= 2:
            self._folder.mark("reused")
        if self._learns and self._teacher is None:
            self._teacher, lessons = socket.socketpair()
        # A collection in the task would otherwise copy every page that holds an object.
        gc.freeze()
        pid = os.fork()
        if pid == 0:
            for own in filter(None, (self._listener, self._teacher)):
                own.close()
            os.close(self._agent)
            return Task(*watcher.fork_task(client, lessons), lessons, self._preloads, self._folder, self._script)
        self._watchers.add(pid)
        for handed_on in filter(None, (client, lessons)):
            handed_on.close()
        return None

    def _redirect_streams(self) -> None:
        """What an import prints is kept, for the log of each task that makes it."""
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        for stream in STREAMS:
            path = self._folder.file(f"output-{os.getpid()}")
            with open(path, "a+b") as file:
                os.dup2(file.fileno(), stream)
            os.unlink(path)


def _leave() -> NoReturn:
    """Clients that were waiting start another parent. No `atexit` function runs, as tasks may need what it removes."""
    os._exit(0)


def _is_running(child: int) -> bool:
    try:
        return os.waitpid(child, os.WNOHANG)[0] == 0
    except ChildProcessError:
        return False
