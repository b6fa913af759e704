"""The script of a task that runs one call, and the files through which the call and its outcome pass.

It is alone in its folder, which Python puts in front of the path. Each file is a line of JSON and then pickles.
"""

from __future__ import annotations

import io
import json
import os
import pickle
import stat
import sys
import traceback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1
PYTHON = f"{sys.implementation.name} {sys.version_info.major}.{sys.version_info.minor}"


class UnusableFileError(Exception):
    """A file of a call is not to be unpickled."""


def write(path: str, header: dict[str, Any], *parts: bytes | memoryview) -> None:
    """A reader sees all of the file or none of it."""
    draft = f"{path}.{os.urandom(4).hex()}"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(json.dumps({"version": VERSION, "python": PYTHON, **header}).encode() + b"\n")
        file.writelines(parts)
    os.replace(draft, path)


def read(path: str) -> tuple[dict[str, Any], bytearray]:
    """Unpickling runs code, so this reads only what this user wrote and nobody else can change."""
    if os.path.islink(path):
        raise UnusableFileError(f"{path} is a link")
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o022:
            raise UnusableFileError(f"{path} is not a file that only this user can have written")
        header: dict[str, Any] = json.loads(file.readline())
        if header["version"] != VERSION:
            raise UnusableFileError(f"{path} has format {header['version']}, from another release of Stoker")
        content = bytearray(status.st_size - file.tell())
        file.readinto(content)
        return header, content


def load_parts(folder: str, name: str) -> tuple[dict[str, Any], list[Any]]:
    """The parts are pickled one after another with one memo. Large ones and large arrays are in files of their own."""
    header, inline = read(os.path.join(folder, name))
    if header["python"] != PYTHON:
        raise UnusableFileError(
            f"the call was pickled by {header['python']}, and {sys.executable} on {os.uname().nodename} is {PYTHON};"
            " both need the same version of Python"
        )
    sys.path[:] = header.get("path", sys.path)
    small = io.BytesIO(inline)
    pickles = [
        small.read(place) if isinstance(place, int) else read(os.path.join(folder, place))[1]
        for place in header["pickles"]
    ]
    buffers = (read(os.path.join(folder, place))[1] for place in header["buffers"])
    unpickler = pickle.Unpickler(io.BytesIO(b"".join(pickles)), buffers=buffers)
    loaded = {position: unpickler.load() for position in header["order"]}
    return header, [loaded[position] for position in sorted(loaded)]


def _call(folder: str, index: str) -> Any:
    shared = os.path.exists(os.path.join(folder, "function"))
    function = load_parts(folder, "function")[1] if shared else []
    header, parts = load_parts(folder, f"{index}.call")
    function, *values = function + parts
    count = len(values) - len(header["keywords"])
    return function(*values[:count], **dict(zip(header["keywords"], values[count:])))


def _dumps(value: object) -> bytes:
    import cloudpickle

    pickled: bytes = cloudpickle.dumps(value)
    return pickled


def _result(value: object) -> bytes:
    try:
        return _dumps(value)
    except Exception as error:
        raise pickle.PicklingError(f"cannot pickle the result, of type {type(value).__name__}: {error}") from error


def main() -> int:
    folder, index = sys.argv[1:]
    del sys.argv[1:]
    outcome = os.path.join(folder, f"{index}.outcome")
    header: dict[str, Any] = {"attempt": int(os.environ["STOKER_ATTEMPT"])}
    if os.path.lexists(outcome):
        os.unlink(outcome)
    pid = os.getpid()
    try:
        pickled = _result(_call(folder, index))
    except BaseException as error:
        if os.getpid() != pid:
            # A child that the function has forked is on its way out.
            raise
        frames = error.__traceback__
        while frames and frames.tb_next and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        header["traceback"] = "".join(traceback.format_exception(type(error), error, frames))
        sys.stderr.write(header["traceback"])
        try:
            # The caller may be unable to unpickle anything of this Python's.
            pickled = b"" if isinstance(error, UnusableFileError) else _dumps(error)
        except Exception:
            pickled = b""
    write(outcome, header, pickled)
    return int("traceback" in header)


class _EarlyExit:
    """Kept in `sys`, which Python clears after all other modules: threads are joined by then, and files are closed.

    What would follow only frees memory, which with PyTorch's C++ tables takes a third of a second.
    """

    def __init__(self, code: int) -> None:
        import ctypes

        self._streams = [sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__]
        self._flush_c_streams = ctypes.CDLL(None).fflush
        self._exit = os._exit
        self._code = code

    def __del__(self) -> None:
        for stream in self._streams:
            if stream is not None and not getattr(stream, "closed", True):
                stream.flush()
        self._flush_c_streams(None)
        self._exit(self._code)


if __name__ == "__main__":
    code = main()
    vars(sys)["_early_exit"] = _EarlyExit(code)
    sys.exit(code)
