from __future__ import annotations

import concurrent.futures
import copy
import functools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Any, TypeVar

from . import _bridge, _options
from ._batches import Batch, Map, Stream, finish
from ._errors import UsageError

if TYPE_CHECKING:
    from typing_extensions import ParamSpec

    P = ParamSpec("P")

T = TypeVar("T")

MOST_IDLE_STREAMS = 4
# These flags say what a job's commands are, or need commands that are the same from run to run.
NOT_FOR_CALLS = frozenset(
    "command param params chunks samples shuffle seed lines resume snapshot dry_run print help".split()
)


class Executor(concurrent.futures.Executor):
    """Runs each call as a task, in a process of its own that sees only the GPUs that it was given.

    The keywords are the flags of `stoker submit`, with underscores: `gpus_per_task=0.25`, `vram="auto"`, `retries=1`,
    `pool="slurm"`. `max_workers` is another name for `jobs`.
    """

    def __init__(self, max_workers: int | None = None, **options: object) -> None:
        self._options = _checked({"max_workers": max_workers, **options})
        self._jobs = _Jobs()

    def options(self, **options: object) -> Executor:
        """A copy with these options changed. Shutting down either one shuts down both."""
        changed = copy.copy(self)
        changed._options = _checked({**self._options, **options})
        return changed

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> concurrent.futures.Future[T]:
        """The future's `cancel` also ends a call that is running, and its `task` is the id for `stoker logs`."""
        conditions = self._conditions()
        with self._jobs.lock:
            self._jobs.require_open()
            for stream in self._jobs.streams():
                if (stream.options, stream.conditions) == (self._options, conditions):
                    future = stream.add(fn, args, kwargs)
                    if future is not None:
                        return future
            stream = Stream(self._options, conditions, _name(fn))
            future = stream.add(fn, args, kwargs)
            self._jobs.add(stream)
        assert future is not None
        return future

    def map(
        self,
        fn: Callable[..., T],
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        buffersize: int | None = None,
    ) -> Iterator[T]:
        """One job with a task for each item. Items and results wait on disk, so the two sizes have no effect."""
        deadline = None if timeout is None else time.monotonic() + timeout
        return _results(self._start_map(fn, zip(*iterables)), deadline)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        batches = self._jobs.close()
        for batch in batches:
            batch.close()
            if cancel_futures:
                batch.cancel_waiting()
        if wait:
            finish(batches, stop=False)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        finish(self._jobs.close(), stop=isinstance(error, KeyboardInterrupt))

    def _start_map(self, function: Callable[..., object], calls: Iterable[Sequence[object]]) -> Map:
        self._jobs.require_open()
        batch = Map(self._options, self._conditions(), _name(function))
        batch.start(function, calls)
        with self._jobs.lock:
            self._jobs.add(batch)
        return batch

    def _conditions(self) -> _bridge.Conditions:
        return _bridge.Conditions.now(self._options.get("queue"))


class _Jobs:
    """Those of an executor and its copies."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._batches: list[Batch] = []
        self._closed = False
        self._pid = os.getpid()

    def require_open(self) -> None:
        if self._closed:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if self._pid != os.getpid():
            raise RuntimeError("an Executor works only in the process that made it; make another after the fork")

    def streams(self) -> list[Stream]:
        return [batch for batch in self._batches if isinstance(batch, Stream) and batch.is_open]

    def add(self, batch: Batch) -> None:
        for stream in [stream for stream in self.streams() if stream.is_idle()][:-MOST_IDLE_STREAMS]:
            stream.close()
        self._batches = [other for other in self._batches if not other.ended.is_set()] + [batch]

    def close(self) -> list[Batch]:
        with self.lock:
            self._closed = True
            return list(self._batches) if self._pid == os.getpid() else []


def _results(batch: Map, deadline: float | None) -> Iterator[Any]:
    taken = 0
    try:
        while taken < len(batch):
            value, error = batch.outcome(taken, deadline)
            taken += 1
            if error is not None:
                raise error
            yield value
    finally:
        if taken < len(batch):
            batch.abandon()


def _checked(options: dict[str, object]) -> dict[str, object]:
    most = options.pop("max_workers", None)
    if most is not None:
        options["jobs"] = most
    for name in NOT_FOR_CALLS.intersection(options):
        raise UsageError(f"an Executor does not take {name}; that is for commands, as in stoker.submit")
    _try_flags(tuple(_options.flags(options)))
    return options


@functools.lru_cache(maxsize=64)
def _try_flags(flags: tuple[str, ...]) -> None:
    _bridge.call(["submit", "--dry-run", *flags, "--", "true"], _bridge.Conditions.now(""), quiet=True)


def _name(function: object) -> str:
    name = str(getattr(getattr(function, "func", function), "__name__", type(function).__name__))
    # `stoker status last` means the latest job.
    return f"{name}()" if name == "last" or name[:1].isdigit() else name
