"""A task's own parent process, which tells the client how the task ended."""

from __future__ import annotations

import os
import resource
import select
import signal
import socket
import threading
from contextlib import suppress
from typing import Any, NoReturn

from . import channel
from .client import MARK

# Stoker leaves a process of this name out of a task's memory, as it only shares the parent's.
NAME = b"stoker-watcher"


def fork_task(client: socket.socket, lessons: socket.socket | None) -> tuple[dict[str, Any], list[int]]:
    """Call this in a fork of the parent. It returns only in the task, with the client's request and open files."""
    try:
        os.setsid()
        request, files = channel.receive_with_files(client)
        resource.setrlimit(MARK, request["mark"])
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        task = os.fork()
        if task:
            if lessons is not None:
                lessons.close()
            _watch(client, task)
        os.setpgid(0, 0)
        signal.signal(signal.SIGCHLD, on_child or signal.SIG_DFL)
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
    with suppress(RuntimeError):
        threading.Thread(target=_kill_with_client, args=(client, task), daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(task, 0)[1])
    channel.send(client, (code if code >= 0 else 128 - code,))
    os._exit(0)


def _kill_with_client(client: socket.socket, task: int) -> None:
    hang_up = select.poll()
    hang_up.register(client, select.POLLHUP)
    hang_up.poll()
    with suppress(OSError):
        os.killpg(task, signal.SIGKILL)
