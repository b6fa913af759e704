"""Jobs whose tasks are calls: one for each `map`, and a stream that takes call after call of `submit`."""

from __future__ import annotations

import concurrent.futures
import os
import shlex
import sys
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from . import _bridge, _options
from ._calls import CallFolder
from ._errors import StokerError

MOST_CALLS = 10_000_000

_unfinished: set[Batch] = set()


class Future(concurrent.futures.Future):  # type: ignore[type-arg]
    """To its base class it is pending until it is done, so that it can be cancelled while it runs."""

    def __init__(self, task: str, on_cancel: Callable[[], None]) -> None:
        super().__init__()
        self.task = task
        self.started = False
        self._on_cancel = on_cancel
        self._settling = threading.Lock()

    def running(self) -> bool:
        return self.started and not self.done()

    def cancel(self) -> bool:
        if not self._settling.acquire(blocking=False):
            return self.cancelled()
        self._on_cancel()
        super().cancel()
        # Only now do `wait` and `as_completed` see it.
        self.set_running_or_notify_cancel()
        return True

    def settle(self, value: object, error: BaseException | None) -> None:
        if self._settling.acquire(blocking=False):
            self.set_running_or_notify_cancel()
            self.set_result(value) if error is None else self.set_exception(error)


class Batch:
    """Starts a job, and follows it on a thread of its own."""

    def __init__(self, options: Mapping[str, object], conditions: _bridge.Conditions, name: str) -> None:
        self.options = options
        self.conditions = conditions
        self.folder = CallFolder(options, conditions)
        self.ended = threading.Event()
        self.reference = ""
        self._name = name
        self._request: _bridge.Request | None = None

    def close(self) -> None:
        """No more calls will come."""

    def cancel_waiting(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        """Ends the tasks with their grace time, or the second time at once."""
        if self._request is not None:
            self._request.tell(stop=True)

    def _start(self, work: Sequence[str]) -> None:
        options = {"warm": True, "name": self._name, **self.options}
        if options.get("shared"):
            options["shared"] = self.folder.path.replace("/calls-", "/job-")
        request = self._request = _bridge.start(["run", *_options.flags(options), *work], self.conditions)
        self.reference = str(request.await_field("job")["job"])
        _unfinished.add(self)
        threading.Thread(target=self._follow, args=(request,), name="stoker-job", daemon=True).start()

    def _cancel(self, index: int) -> None:
        if self._request is not None:
            self._request.tell(cancel=index)

    def _task(self, index: int) -> str:
        return f"{self.reference}.{index}"

    def _follow(self, request: _bridge.Request) -> None:
        try:
            while request.code is None:
                message = request.receive()
                if "task" in message:
                    self._hear(message["task"], message)
                request.show_notes()
        finally:
            cause = request.error() if request.code else "it was cancelled"
            advice = f"; `stoker cancel {self.reference}` ends any that still run" if request.code else ""
            self._end(f"job {self.reference} gave no result for this call: {cause}{advice}")
            _unfinished.discard(self)
            self.ended.set()

    def _hear(self, index: int, message: _bridge.Message) -> None:
        raise NotImplementedError

    def _end(self, cause: str) -> None:
        """`cause` is for the calls that have no outcome."""
        raise NotImplementedError


class Stream(Batch):
    """The engine reads its commands from a named pipe. In a shared directory it takes only one call."""

    def __init__(self, options: Mapping[str, object], conditions: _bridge.Conditions, name: str) -> None:
        super().__init__(options, conditions, name)
        self._lock = threading.RLock()
        self._waiting: dict[int, tuple[Future, set[str]]] = {}
        self._users: Counter[str] = Counter()
        self._count = 0
        self._pipe: int | None = None
        self.is_open = True

    def is_idle(self) -> bool:
        return not self._waiting

    def add(
        self, function: Callable[..., object], arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> Future | None:
        """Returns None if the job takes no more calls."""
        with self._lock:
            if not self.is_open:
                return None
            index = self._count
            try:
                files = self.folder.write_call(index, function, arguments, keywords)
                self._queue(index)
            except BaseException:
                if index == 0:
                    self.close()
                    self.folder.remove()
                raise
            self._count += 1
            future = Future(self._task(index), lambda: self._cancel(index))
            self._users.update(files)
            self._waiting[index] = future, files
            if self._count == MOST_CALLS:
                self.close()
            return future

    def close(self) -> None:
        with self._lock:
            self.is_open = False
            self.close_pipe()

    def close_pipe(self) -> None:
        pipe, self._pipe = self._pipe, None
        if pipe is not None:
            os.close(pipe)

    def cancel_waiting(self) -> None:
        for future in self._futures():
            if not future.started:
                future.cancel()

    def stop(self) -> None:
        super().stop()
        self.close()
        for future in self._futures():
            future.cancel()

    def _futures(self) -> list[Future]:
        with self._lock:
            return [future for future, _ in self._waiting.values()]

    def _queue(self, index: int) -> None:
        command = [*self.folder.command(), str(index)]
        if self.options.get("pool") or self.options.get("shared"):
            self.is_open = False
            self._start(["--", *command])
        elif self._pipe is not None:
            # If the engine has gone, the call gets that as its error.
            with suppress(BrokenPipeError):
                os.write(self._pipe, _line(command))
        else:
            path = os.path.join(self.folder.path, "calls")
            os.mkfifo(path, 0o600)
            # Opened for reading too, it waits for no reader. Afterwards a dead reader should be an error.
            with open(path, "r+b", buffering=0) as both:
                both.write(_line(command))
                self._start([path])
                self._pipe = os.open(path, os.O_WRONLY)

    def _hear(self, index: int, message: _bridge.Message) -> None:
        with self._lock:
            future, files = self._waiting[index]
        if message["state"] == "running":
            future.started = True
            return
        outcome = self.folder.outcome(future.task, index, message)
        with self._lock:
            del self._waiting[index]
            self._users.subtract(files)
            for name in [name for name in files if self._users[name] == 0]:
                del self._users[name]
                self.folder.discard(name)
        future.settle(*outcome)

    def _end(self, cause: str) -> None:
        self.close()
        for future in self._futures():
            future.settle(None, StokerError(cause))
        self.folder.remove()


class Map(Batch):
    """Calls and results wait in files, so this holds one byte for each."""

    WAITING, RUNNING, SUCCEEDED, UNSUCCESSFUL = range(4)

    def __init__(self, options: Mapping[str, object], conditions: _bridge.Conditions, name: str) -> None:
        super().__init__(options, conditions, name)
        self._changed = threading.Condition()
        self._states = bytearray()
        self._endings: dict[int, _bridge.Message] = {}
        self._cause: str | None = None
        self._abandoned = False
        # At the program's end, tasks may still need it. The engine removes it then.
        weakref.finalize(self, self.folder.remove).atexit = False  # type: ignore[misc]

    def __len__(self) -> int:
        return len(self._states)

    def start(self, function: Callable[..., object], calls: Iterable[Sequence[object]]) -> None:
        self.folder.write_function(function)
        for index, arguments in enumerate(calls):
            if index == MOST_CALLS:
                raise ValueError(f"a map takes at most {MOST_CALLS:,} items")
            self.folder.write_call(index, None, arguments, {})
            self._states.append(self.WAITING)
        if self._states:
            self._start(["-p", f"item=0..{len(self) - 1}", "--", *self.folder.command(), "{item}"])
        else:
            self.ended.set()

    def outcome(self, index: int, deadline: float | None = None) -> tuple[Any, BaseException | None]:
        """Waits for one call's value or exception, which can be taken once."""
        with self._changed:
            timeout = None if deadline is None else deadline - time.monotonic()
            if not self._changed.wait_for(lambda: self._states[index] >= self.SUCCEEDED or self._cause, timeout):
                raise concurrent.futures.TimeoutError
            if self._states[index] < self.SUCCEEDED:
                return None, StokerError(self._cause)
            ending = self._endings.pop(index, {"state": "succeeded"})
        return self.folder.outcome(self._task(index), index, ending)

    def abandon(self) -> None:
        """Nobody will ask for the other outcomes."""
        self._abandoned = True
        self.stop()

    def cancel_waiting(self) -> None:
        # From the end, so that few start meanwhile.
        for index in reversed(range(len(self))):
            if self._states[index] == self.WAITING:
                self._cancel(index)

    def _hear(self, index: int, message: _bridge.Message) -> None:
        state = {"running": self.RUNNING, "succeeded": self.SUCCEEDED}.get(message["state"], self.UNSUCCESSFUL)
        with self._changed:
            self._states[index] = state
            if state == self.UNSUCCESSFUL and not self._abandoned:
                self._endings[index] = message
            self._changed.notify_all()

    def _end(self, cause: str) -> None:
        with self._changed:
            self._cause = cause
            self._changed.notify_all()


def finish(batches: Iterable[Batch], *, stop: bool) -> None:
    """Waits for the jobs to end. Ctrl-C ends their tasks, and a second one kills them."""
    batches = list(batches)
    try:
        for batch in batches:
            batch.stop() if stop else batch.close()
        for batch in batches:
            batch.ended.wait()
    except KeyboardInterrupt:
        finish(batches, stop=True)
        raise


def _line(command: Sequence[str]) -> bytes:
    return os.fsencode(shlex.join(command) + "\n")


def _forget() -> None:
    for batch in _unfinished:
        if isinstance(batch, Stream):
            batch.is_open = False
            batch.close_pipe()
    _unfinished.clear()


# As any executor does, a program waits for its calls at its end, unless that end is an exception.
_bridge.before_exit.append(lambda: finish(_unfinished.copy(), stop=hasattr(sys, "last_value")))
os.register_at_fork(after_in_child=_forget)
