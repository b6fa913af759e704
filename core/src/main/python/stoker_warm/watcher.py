"""A task's own parent process, which tells the client how the task ended."""

from __future__ import annotations

import fcntl
import os
import resource
import select
import socket
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

from . import channel
from .client import MARK

# The usual wrapper makes an enum of each signal in a mask, which is slow in a fresh fork.
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal

# Stoker leaves a process of this name out of a task's memory, as it only shares the parent's.
NAME = b"stoker-watcher"
ALL_SIGNALS = signal.valid_signals()


def fork_task(client: socket.socket, lessons: socket.socket | None) -> tuple[dict[str, Any], list[int]]:
    """Call this in a fork of the parent. It returns only in the task, with the client's request and open files."""
    try:
        os.setsid()
        request, files = channel.receive_with_files(client)
        resource.setrlimit(MARK, request["mark"])
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, ALL_SIGNALS)
        on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        task = os.fork()
        if task:
            if lessons is not None:
                lessons.close()
            _watch(client, task)
        os.setpgid(0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL if on_child is None else on_child)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        # Only a task that carries its mark begins, and only if its client still wants it.
        channel.send(client, os.getpid())
        channel.receive(client)
    except BaseException:
        os._exit(1)
    client.close()
    return request, files


def _watch(client: socket.socket, task: int) -> NoReturn:
    with suppress(OSError), open("/proc/self/comm", "wb") as name:
        name.write(NAME)
    code = os.waitstatus_to_exitcode(_await_task(client, task))
    channel.send(client, (code if code >= 0 else 128 - code,))
    os._exit(0)


def _await_task(client: socket.socket, task: int) -> int:
    """Kills the task if its client goes. All signals are blocked, so none is lost between two looks."""
    hang_up = select.poll()
    hang_up.register(client, select.POLLHUP)
    fcntl.fcntl(client, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(client, fcntl.F_SETFL, fcntl.fcntl(client, fcntl.F_GETFL) | os.O_ASYNC)
    while True:
        ended, status = os.waitpid(task, os.WNOHANG)
        if ended:
            return status
        if hang_up.poll(0):
            with suppress(OSError):
                os.killpg(task, signal.SIGKILL)
        signal.sigwait((signal.SIGCHLD, signal.SIGIO))
