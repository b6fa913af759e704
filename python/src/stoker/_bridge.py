"""The pipe to the one JVM that serves this program. It starts at the first request, and leaves when the pipe closes."""

from __future__ import annotations

import atexit
import base64
import itertools
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ._command import launcher
from ._errors import StokerError, UsageError

VERSION = 1
USAGE = 2
CANNOT_GO_ON = 3

Message = dict[str, Any]

# While a lease narrows this process's GPUs, the values that it has replaced. Jobs get those.
outside_lease: dict[str, str | None] = {}
# What must be done before the engine leaves.
before_exit: list[Callable[[], None]] = []


@dataclass(frozen=True)
class Conditions:
    """What a job takes over from this process."""

    directory: str
    environment: dict[str, str]
    umask: int

    @staticmethod
    def now(lab: object = None) -> Conditions:
        merged = {**os.environ, **outside_lease, **({} if lab is None else {"STOKER_QUEUE": str(lab)})}
        # os.umask can only be read by changing it, which other threads would notice.
        with open("/proc/self/status", "rb") as status:
            umask = next((int(line.split()[1], 8) for line in status if line.startswith(b"Umask:")), 0o022)
        return Conditions(os.getcwd(), {name: value for name, value in merged.items() if value is not None}, umask)


class Request:
    """One verb that the engine runs. Its last message has its exit code."""

    def __init__(self, engine: _Engine, number: int) -> None:
        self._engine = engine
        self._number = number
        self.messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self.output = bytearray()
        self._unshown: list[str] = []
        self._last_note = "the engine gave no reason"
        self.code: int | None = None

    def tell(self, **fields: object) -> None:
        self._engine.send({"request": self._number, **fields})

    def receive(self, timeout: float | None = None) -> Message:
        """Keeps what the verb prints. Raises `queue.Empty` if nothing comes in time."""
        message = self.messages.get(timeout=timeout)
        self.output += base64.b64decode(message.get("out", ""))
        if "err" in message:
            self._last_note = base64.b64decode(message["err"]).decode(errors="replace")
            self._unshown.append(self._last_note)
        self.code = message.get("exit")
        return message

    def await_field(self, field: str) -> Message:
        """Raises the verb's error if it ends before it sends this field. Ctrl-C stops the verb."""
        try:
            while True:
                message = self.receive()
                if self.code is not None and (self.code >= USAGE or field != "exit"):
                    raise self.error()
                if field in message:
                    return message
                if field != "exit" and "waiting" in self._last_note:
                    self.show_notes()
        except KeyboardInterrupt:
            self.tell(stop=True)
            raise

    def show_notes(self) -> None:
        notes, self._unshown = self._unshown, []
        with suppress(OSError, ValueError, AttributeError):
            sys.stderr.writelines(notes)

    def error(self) -> StokerError:
        cause = self._last_note.strip().removeprefix("stoker: ").partition("\nSee `")[0]
        return (UsageError if self.code == USAGE else StokerError)(cause)


class _Engine:
    def __init__(self) -> None:
        # In a session of its own, Ctrl-C reaches only this program, which decides what it means.
        self._process = subprocess.Popen(
            [launcher(), "python-bridge"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            cwd="/",
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        self._output = self._process.stdout
        self._requests: dict[int, Request] = {}
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self.death: str | None = None
        threading.Thread(target=self._listen, name="stoker-bridge", daemon=True).start()

    def start(self, arguments: Sequence[str], conditions: Conditions) -> Request:
        if any("\0" in word for word in arguments):
            raise UsageError("a command or an option holds a NUL character")
        with self._lock:
            if self.death:
                raise StokerError(self.death)
            number = next(self._numbers)
            request = self._requests[number] = Request(self, number)
        request.tell(arguments=list(arguments), **vars(conditions))
        return request

    def send(self, message: Message) -> None:
        line = memoryview(json.dumps({"version": VERSION, **message}).encode() + b"\n")
        # If the engine has died, the listener tells every request.
        with self._writing, suppress(OSError, ValueError):
            while line:
                line = line[self._input.write(line) :]

    def close(self) -> None:
        self._input.close()
        self._process.wait()

    def disown(self) -> None:
        """In a forked child, which would otherwise keep the engine from noticing this program's end."""
        self._input.close()
        self._process.returncode = 0

    def _listen(self) -> None:
        cause = "Stoker's engine has died"
        # Unlike a buffered file, a descriptor has no lock that a fork or Python's exit could find taken.
        rest = b""
        while chunk := os.read(self._output.fileno(), 1 << 16):
            *lines, rest = (rest + chunk).split(b"\n")
            if not all(map(self._deliver, lines)):
                cause = "Stoker's engine is from another release than this package; install the package again"
                self._input.close()
                break
        else:
            cause += f" with exit status {self._process.wait()}"
        with self._lock:
            self.death = cause
        for request in self._requests.values():
            request.messages.put({"err": base64.b64encode(cause.encode()), "exit": CANNOT_GO_ON})

    def _deliver(self, line: bytes) -> bool:
        # A GPU driver's library may print lines of its own.
        if not line.startswith(b"{"):
            return True
        message = json.loads(line)
        if message.get("version") != VERSION:
            return False
        with self._lock:
            request = self._requests.get(message["request"])
            if "exit" in message:
                del self._requests[message["request"]]
        if request is not None:
            request.messages.put(message)
        return True


_engine: _Engine | None = None
_starting = threading.Lock()


def start(arguments: Sequence[str], conditions: Conditions) -> Request:
    global _engine
    with _starting:
        if _engine is None or _engine.death:
            _engine = _Engine()
        engine = _engine
    return engine.start(arguments, conditions)


def call(arguments: Sequence[str], conditions: Conditions, *, quiet: bool = False) -> bytes:
    """Runs a verb to its end, and returns its output."""
    request = start(arguments, conditions)
    request.await_field("exit")
    if not quiet:
        request.show_notes()
    return bytes(request.output)


def _leave() -> None:
    try:
        for action in before_exit:
            action()
    finally:
        if _engine is not None:
            _engine.close()


def _forget() -> None:
    global _engine, _starting
    if _engine is not None:
        _engine.disown()
    _engine, _starting = None, threading.Lock()


atexit.register(_leave)
os.register_at_fork(after_in_child=_forget)
