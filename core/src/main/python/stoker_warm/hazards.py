"""What an import may do that makes an interpreter unfit to be forked."""

from __future__ import annotations

import ctypes
import os
import threading
from contextlib import suppress

GPU_FILES = ("/dev/nvidia", "/dev/kfd", "/dev/dxg")
SHAREABLE_FILES = ("/dev/urandom", "/dev/random", "/dev/null")
CUDA_NOT_INITIALISED = 3

# PyArrow's allocator has such a thread, and copes with a fork.
HARMLESS_THREADS = ("jemalloc_bg_thd",)

# These change the standard library for all that is imported after them.
PATCHING_MODULES = ("gevent", "eventlet")


class Baseline:
    """What a process had before an import."""

    def __init__(self) -> None:
        self._files = _open_files()
        self._cuda = _has_started_cuda()
        self._threads = set(threading.enumerate())
        self._children = _children()

    def hazard(self) -> str | None:
        """What the import has done since, as the end of a sentence."""
        opened = {file for _, file in _open_files() - self._files}.difference(SHAREABLE_FILES)
        if any(file.startswith(GPU_FILES) for file in opened) or (_has_started_cuda() and not self._cuda):
            return "touches the GPU"
        if set(threading.enumerate()) - self._threads:
            return "starts a thread"
        if _children() - self._children:
            return "starts a process"
        return f"keeps {min(opened)} open" if opened else None


def has_native_threads() -> bool:
    """For the parent alone. A pool that ends its threads at a fork, as OpenBLAS does, is given the chance."""
    if _count_threads() > 1:
        child = os.fork()
        if child == 0:
            os._exit(0)
        os.waitpid(child, 0)
    return _count_threads() > 1


def _count_threads() -> int:
    return sum(
        _read(f"/proc/self/task/{thread}/comm") not in ("", *HARMLESS_THREADS)
        for thread in os.listdir("/proc/self/task")
    )


def _children() -> set[str]:
    return set(_read(f"/proc/self/task/{os.getpid()}/children").split())


def _open_files() -> set[tuple[str, str]]:
    files = set()
    for number in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            files.add((number, os.readlink(f"/proc/self/fd/{number}")))
    return files


def _has_started_cuda() -> bool:
    """Asks the driver only if it is loaded already, by a call that starts nothing."""
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) != CUDA_NOT_INITIALISED)


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""
