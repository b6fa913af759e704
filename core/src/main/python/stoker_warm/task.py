"""Turns a fork of the parent into the task that a client asked for, and runs it as Python would."""

from __future__ import annotations

import builtins
import fcntl
import os
import runpy
import signal
import socket
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any, NoReturn

from . import ending, randomness, title
from .client import original_environment
from .folder import Folder
from .gate import Gate
from .invocation import Invocation
from .learner import Learner
from .preloads import Preloads, flush_streams
from .script import Script


class Task:
    def __init__(
        self,
        request: dict[str, Any],
        files: list[int],
        lessons: socket.socket | None,
        preloads: Preloads,
        folder: Folder,
        script: Script,
    ) -> None:
        self._command: list[str] = request["command"]
        self._invocation = Invocation(self._command[1:])
        self._variables = request["variables"]
        self._directory = os.getcwd()
        self._pid = os.getpid()
        self._folder = folder
        self._script = script
        self._steps = preloads.steps
        lessons = _take_files(dict(zip(request["files"], files)), lessons)
        os.environ.update(request["variables"])
        title.show(self._command)
        randomness.reseed()
        self._gate = Gate(self._steps, Learner(lessons) if lessons else None, self._start_again_cold)

    def run(self) -> None:
        main = sys.modules["__main__"]
        namespace = vars(main)
        for name in [name for name in namespace if not name.startswith("__")]:
            del namespace[name]
        ending.thaw([main, namespace])
        del main
        invocation = self._invocation
        sys.argv[:] = ["-m" if invocation.is_module else invocation.target, *invocation.arguments]
        if hasattr(sys, "orig_argv"):
            sys.orig_argv[:] = self._command
        self._gate.install()
        try:
            if invocation.is_module:
                vars(runpy)["_run_module_as_main"](invocation.target)
            else:
                exec(self._load_script(namespace), namespace)
            return
        except SystemExit:
            raise
        except BaseException as error:
            # The traceback begins in the script, as it does in a cold task.
            failure = error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)
        finally:
            self._gate.finish()
        sys.excepthook(type(failure), failure, failure.__traceback__)
        sys.exit(128 + signal.SIGINT if isinstance(failure, KeyboardInterrupt) else 1)

    def _load_script(self, namespace: dict[str, Any]) -> CodeType:
        file = self._script.file
        loader = SourceFileLoader("__main__", file)
        namespace.update(__file__=file, __cached__=None, __loader__=loader, __builtins__=builtins)
        try:
            return self._script.code()
        except (OSError, SyntaxError, ValueError):
            # Python has words of its own for a script that it cannot read.
            self._become_cold()

    def _start_again_cold(self, reason: str) -> None:
        self._folder.go_cold(self._invocation.target, reason)
        if os.getpid() == self._pid:
            flush_streams()
            os.write(2, os.fsencode(f"stoker: starting again without --warm, because {reason}\n"))
            os.chdir(self._directory)
            self._become_cold()

    def _become_cold(self) -> NoReturn:
        os.execve(sys.executable, self._command, {**original_environment(), **self._variables})


def _take_files(received: dict[int, int], lessons: socket.socket | None) -> socket.socket | None:
    """Gives each received file the number that it has in the client, and returns `lessons` under a free one."""

    def moved_aside(number: int) -> int:
        spare = fcntl.fcntl(number, fcntl.F_DUPFD_CLOEXEC, max(received) + 1)
        os.close(number)
        return spare

    lessons = lessons and socket.socket(fileno=moved_aside(lessons.detach()))
    for target, source in [(target, moved_aside(source)) for target, source in received.items()]:
        os.dup2(source, target)
        os.close(source)
    return lessons
