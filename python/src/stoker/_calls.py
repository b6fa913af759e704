"""The private folder in which a job's tasks find their calls and leave their outcomes."""

from __future__ import annotations

import hashlib
import io
import os
import pickle
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import cloudpickle

from . import _bridge
from ._errors import RemoteTraceback, TaskError
from ._task import stoker_call

LARGE = 64 * 1024


class CallFolder:
    def __init__(self, options: Mapping[str, object], conditions: _bridge.Conditions) -> None:
        shared = options.get("shared")
        remote = options.get("pool") or conditions.environment.get("STOKER_QUEUE", "").strip()
        under = [f"--under={shared or '.stoker'}"] if shared or remote else []
        self.path = os.fsdecode(_bridge.call(["folder", *under], conditions))
        self._pid = os.getpid()

    def command(self) -> list[str]:
        """What runs the call whose index follows."""
        return [sys.executable, stoker_call.__file__, self.path]

    def write_function(self, function: Callable[..., object]) -> None:
        """For a job whose calls all have this function."""
        self._write("function", [("the function", function)], {"path": sys.path})

    def write_call(
        self,
        index: int,
        function: Callable[..., object] | None,
        arguments: Sequence[object],
        keywords: Mapping[str, object],
    ) -> set[str]:
        """Returns the files of its large parts, which other calls may have too."""
        parts = [(f"argument {position + 1}", value) for position, value in enumerate(arguments)]
        parts += [(f"the argument {name}", value) for name, value in keywords.items()]
        header: dict[str, object] = {"keywords": list(keywords)}
        if function is not None:
            parts.insert(0, ("the function", function))
            header["path"] = sys.path
        return self._write(f"{index}.call", parts, header)

    def outcome(self, task: str, index: int, ending: _bridge.Message) -> tuple[Any, BaseException | None]:
        """The call's value or its exception. `ending` is the engine's last word on the task."""
        try:
            return self._outcome(task, index, ending)
        finally:
            self.discard(f"{index}.call", f"{index}.outcome")

    def discard(self, *names: str) -> None:
        for name in names:
            with suppress(OSError):
                os.unlink(os.path.join(self.path, name))

    def remove(self) -> None:
        if os.getpid() == self._pid:
            shutil.rmtree(self.path, ignore_errors=True)

    def _outcome(self, task: str, index: int, ending: _bridge.Message) -> tuple[Any, BaseException | None]:
        state, log = ending["state"], "\n".join(ending.get("log", ()))

        def failure(what: str) -> tuple[None, TaskError]:
            ending_lines = f"\nThe end of its log:\n{log}" if log else ""
            return None, TaskError(f"task {task} {what}{ending_lines}", task, state, log)

        words = state.replace("_", " ")
        why = ending.get("why", "")
        abrupt = ("was " if state in ("cancelled", "skipped", "lost", "pruned") else "") + words
        abrupt += f": {why}" if why and why != words else ""
        if state not in ("succeeded", "failed"):
            return failure(abrupt)
        try:
            header, pickled = stoker_call.read(self._fresh(f"{index}.outcome"))
        except FileNotFoundError:
            return failure(abrupt if state == "failed" else "exited before its function returned")
        except (stoker_call.UnusableFileError, OSError, ValueError) as error:
            return failure(f"left a result that is not read, because {error}")
        trace = header.get("traceback")
        if state == "failed" and (trace is None or header["attempt"] != ending["attempt"]):
            return failure(abrupt)
        try:
            content = pickle.loads(pickled) if pickled else None
        except Exception as error:
            if trace is None:
                return failure(f"returned a value that cannot be unpickled here: {error!r}")
            content = None
        if trace is None:
            return content, None
        # Raised here, SystemExit and the like would end the caller.
        if not isinstance(content, Exception):
            content = TaskError(f"task {task} failed with {trace.strip().splitlines()[-1]}", task, state, log)
        content.__cause__ = RemoteTraceback(f"in task {task}\n{trace.rstrip()}")
        return None, content

    def _fresh(self, name: str) -> str:
        """On NFS, opening the folder ends the belief that a file is absent."""
        os.close(os.open(self.path, os.O_RDONLY))
        return os.path.join(self.path, name)

    def _write(self, name: str, parts: list[tuple[str, object]], header: dict[str, object]) -> set[str]:
        order = list(range(len(parts)))
        pickles, buffers = _pickle(parts, order)
        # A part has the same pickle in every call only if nothing that varies comes before it.
        large_first = sorted(order, key=lambda position: len(pickles[position]) < LARGE)
        if large_first != order:
            order = large_first
            pickles, buffers = _pickle(parts, order)
        places = [len(each) if len(each) < LARGE else self._store_once(each) for each in pickles]
        arrays = [self._store_once(each) for each in buffers]
        small = (each for each in pickles if len(each) < LARGE)
        layout = {"order": order, "pickles": places, "buffers": arrays}
        stoker_call.write(os.path.join(self.path, name), {**header, **layout}, *small)
        return {place for place in places + arrays if isinstance(place, str)}

    def _store_once(self, content: bytes | memoryview) -> str:
        name = hashlib.sha256(content).hexdigest()
        if not os.path.exists(os.path.join(self.path, name)):
            stoker_call.write(os.path.join(self.path, name), {}, content)
        return name


def _pickle(parts: list[tuple[str, object]], order: list[int]) -> tuple[list[bytes], list[memoryview]]:
    """One pickler takes all parts, so that an optimiser still refers to the model beside it."""
    buffers: list[memoryview] = []

    def keep_inline(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes >= LARGE:
            buffers.append(buffer.raw())
        return buffer.raw().nbytes < LARGE

    file = io.BytesIO()
    pickler = cloudpickle.Pickler(file, protocol=5, buffer_callback=keep_inline)
    pickles = []
    for position in order:
        name, value = parts[position]
        try:
            pickler.dump(value)
        except Exception as error:
            what = getattr(value, "__qualname__", None) or f"of type {type(value).__name__}"
            raise pickle.PicklingError(
                f"cannot pickle {name}, {what}: {error}."
                " Make open files, locks, connections and generators inside the function."
            ) from error
        pickles.append(file.getvalue())
        file.seek(0)
        file.truncate()
    return pickles, buffers
