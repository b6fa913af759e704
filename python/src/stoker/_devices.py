"""This machine's GPUs, and holding some for the code of this process."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from . import _bridge, _options
from ._errors import StokerError

MASK = "CUDA_VISIBLE_DEVICES"

_restricting = threading.Lock()
# The GPUs of the lease in which CUDA started, if it has.
_cuda_started_on: list[str] = []


@dataclass(frozen=True)
class Lease:
    """`gpus` are ids as in `stoker gpus`. A process with `environment` among its variables sees only those."""

    gpus: list[str]
    cpus: list[int]
    environment: dict[str, str]


def gpus() -> list[dict[str, Any]]:
    """This machine's GPUs as in `stoker gpus --json`, with `id`, `model`, `state`, `memory_free` and more."""
    found: list[dict[str, Any]] = json.loads(_bridge.call(["gpus", "--json"], _bridge.Conditions.now("")))["gpus"]
    return found


@contextmanager
def lease(gpus_per_task: float | None = None, *, restrict: bool = True, **options: object) -> Iterator[Lease]:
    """Waits in line for GPUs, and holds them during the block. The keywords are the flags of `stoker exec`.

    With `restrict`, this process sees only those GPUs, as `cuda:0` and so on. CUDA reads that once, so it must start
    inside the block, and a later lease asks for the same GPUs.
    """
    options = {"gpus_per_task": gpus_per_task, **options}
    with ExitStack() as cleanup:
        if restrict:
            if not _restricting.acquire(blocking=False):
                raise StokerError("another lease restricts this process already; give restrict=False")
            cleanup.callback(_restricting.release)
            if _has_cuda_started() and _cuda_started_on:
                options = {"gpus": _cuda_started_on, **{key: each for key, each in options.items() if each is not None}}
        request = _bridge.start(["lease", *_options.flags(options)], _bridge.Conditions.now(""))
        granted = request.await_field("held")
        request.show_notes()
        cleanup.callback(_release, request)
        held = Lease(granted["held"], granted["cpus"], granted["variables"])
        if restrict:
            _restrict(held, cleanup)
        yield held


def _restrict(held: Lease, cleanup: ExitStack) -> None:
    if held.environment.get(MASK) and _has_cuda_started() and held.gpus != _cuda_started_on:
        raise StokerError(
            "CUDA has started in this process and would not notice the lease. Take the lease before the first use of"
            " CUDA, torch.cuda.is_available() included, or give restrict=False and choose the device yourself"
        )
    _bridge.outside_lease.update((name, os.environ.get(name)) for name in held.environment)
    cleanup.callback(_bridge.outside_lease.clear)
    cleanup.callback(_set_variables, dict(_bridge.outside_lease))
    _set_variables(held.environment)
    cleanup.callback(lambda: _cuda_started_on.__setitem__(slice(None), held.gpus if _has_cuda_started() else []))
    if held.cpus:
        cleanup.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, held.cpus)


def _release(request: _bridge.Request) -> None:
    request.tell(stop=True)
    request.await_field("exit")


def _set_variables(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _has_cuda_started() -> bool:
    """CUDA opens this device as it starts. NVML, which only reads the cards, does not."""
    for name in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            if os.readlink(f"/proc/self/fd/{name}").endswith("/nvidia-uvm"):
                return True
    return False
