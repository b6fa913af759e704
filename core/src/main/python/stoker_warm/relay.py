"""A client that stays for its keeper's next tasks, as starting Python takes a third of a trivial task's time.

The keeper's subshell then stands in for each task. It talks to the relay in lines, over two named pipes:

    asks: PID REQUEST      answers: PID      asks: begin      answers: EXIT STATUS

At anything unusual the relay leaves. A subshell that has not yet read its pid then runs a client, as if there had been
no relay. After that, the task ends with the relay, as it would with its client.
"""

from __future__ import annotations

import fcntl
import os
import select
import stat
from contextlib import closing, suppress
from typing import NoReturn

from . import channel, title
from .client import Client, detach, outcome

IDLE_MILLISECONDS = 1000


def leave_behind(client: Client) -> None:
    """Call this in a client whose task has ended, and which the keeper has started directly."""
    keeper = os.getsid(0)
    asks, answers = (f"{client.folder.path}/{keeper}.{pipe}" for pipe in ("asks", "answers"))
    if _has_reader(asks):
        return
    for pipe in (asks, answers):
        with suppress(FileExistsError):
            os.mkfifo(pipe, 0o600)
    relay = _Relay(client, asks, answers)
    # Detached and in the keeper's group, it is not taken for something that the task has left.
    detach()
    child = os.fork()
    if child == 0:
        relay.serve()
    os.setpgid(child, keeper)


class _Relay:
    def __init__(self, first: Client, asks: str, answers: str) -> None:
        self._first = first
        self._agent = first.folder.open_notices()
        self._asks = os.open(asks, os.O_RDWR)
        reader = os.open(answers, os.O_RDWR)
        # Writing only, it reports an error once the subshell has gone.
        self._answers = os.open(answers, os.O_WRONLY)
        os.close(reader)
        # All of a keeper's tasks have the same files. A mere path to a pipe does not keep it from ending.
        self._pipes = {
            number: (os.open(f"/proc/self/fd/{number}", os.O_PATH), fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE)
            for number in first.files
            if stat.S_ISFIFO(os.fstat(number).st_mode)
        }
        self._nothing = os.open(os.devnull, os.O_RDWR)
        self._drop_pipes()

    def serve(self) -> NoReturn:
        try:
            title.show(["stoker-relay"])
            while _await(self._asks, [self._agent], IDLE_MILLISECONDS):
                self._serve_task(*self._line().split())
        finally:
            os._exit(0)

    def _serve_task(self, subshell: bytes, request: bytes) -> None:
        client = self._client_for(int(subshell), os.fsdecode(bytes.fromhex(request.decode())).split("\0"))
        with closing(client.connect(may_start_parent=False)) as connection:
            self._open_pipes()
            task = client.ask(connection)
            self._drop_pipes()
            _expect(isinstance(task, int))
            os.write(self._answers, subshell + b"\n")
            _expect(_await(self._asks, [self._answers]) and self._line() == b"begin\n")
            with suppress(OSError):
                channel.send(connection, "begin")
            # The keeper's next subshell may have taken the place of a killed one already.
            _expect(_await(connection.fileno(), [self._answers, self._asks]))
            os.write(self._answers, b"%d\n" % outcome(connection, task))

    def _client_for(self, subshell: int, words: list[str]) -> Client:
        first, end = self._first, words.index("")
        environment, command = dict(first.environment), words[end + 1 :]
        for name, equals, value in (word.partition("=") for word in words[:end]):
            if equals:
                environment[name] = value
            else:
                environment.pop(name, None)
        _expect(os.getsid(subshell) == os.getsid(0) and command[0] == first.command[0])
        os.chdir(f"/proc/{subshell}/cwd")
        client = Client(first.code, first.folder.path, command, environment, first.files, subshell)
        _expect(not client.folder.has("cold"))
        return client

    def _open_pipes(self) -> None:
        for number, (path, mode) in self._pipes.items():
            pipe = os.open(f"/proc/self/fd/{path}", mode | os.O_NONBLOCK)
            os.set_blocking(pipe, True)
            os.dup2(pipe, number)
            os.close(pipe)

    def _drop_pipes(self) -> None:
        """The keeper waits for their end."""
        for number in self._pipes:
            os.dup2(self._nothing, number)

    def _line(self) -> bytes:
        line = b""
        while not line.endswith(b"\n"):
            _expect(_await(self._asks, [], IDLE_MILLISECONDS))
            line += os.read(self._asks, select.PIPE_BUF)
        return line


def _await(wanted: int, unwanted: list[int], milliseconds: int | None = None) -> bool:
    """Whether this file, and none of the others, has news."""
    watched = select.poll()
    for number in (wanted, *unwanted):
        watched.register(number, select.POLLIN)
    return [number for number, _ in watched.poll(milliseconds)] == [wanted]


def _expect(usual: bool) -> None:
    if not usual:
        os._exit(0)


def _has_reader(pipe: str) -> bool:
    try:
        os.close(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True
