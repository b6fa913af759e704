"""The functions of the ClusterOps library, under their own names. Those for GPUs run as Stoker's tasks."""

from __future__ import annotations

import asyncio
import functools
import inspect
import logging
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from typing import Any, TypeVar

import stoker

from ._monitoring import cards, monitor_resources, profile_execution
from .execute_callables_parallel import execute_parallel_optimized

__all__ = [
    "distributed_execute_on_gpus",
    "execute_on_cpu",
    "execute_on_gpu",
    "execute_on_multiple_gpus",
    "execute_parallel_optimized",
    "execute_with_all_cpu_cores",
    "execute_with_cpu_cores",
    "gpu_scheduler",
    "list_available_cpus",
    "list_available_gpus",
    "monitor_resources",
    "profile_execution",
    "retry_with_backoff",
    "run_on_cpu",
    "select_best_gpu",
]

T = TypeVar("T")

# The count includes the first try.
RETRY_COUNT = max(1, int(os.environ.get("RETRY_COUNT", 3)))
RETRY_DELAY = float(os.environ.get("RETRY_DELAY", 1.0))

_log = logging.getLogger(__name__)
if os.environ.get("LOG_LEVEL", "").upper() in ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"):
    _log.setLevel(os.environ["LOG_LEVEL"].upper())


def list_available_cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def list_available_gpus() -> list[str]:
    """The models, in the order of their ids."""
    models = [card["model"] for card in cards()]
    if not models:
        raise RuntimeError("No GPUs found.")
    return models


def select_best_gpu() -> int | None:
    """The working GPU with the most free memory."""
    usable = [card for card in cards() if card["fault"] is None]
    return max(usable, key=lambda card: card["memory_free"] or 0)["id"] if usable else None


def execute_on_cpu(cpu_id: int, func: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    if cpu_id not in list_available_cpus():
        raise ValueError(f"there is no core {cpu_id}; this process may use {list_available_cpus()}")
    return _pinned([cpu_id], functools.partial(func, *args, **kwargs))


def execute_with_cpu_cores(core_count: int, func: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    cores = list_available_cpus()
    if not 0 < core_count <= len(cores):
        raise ValueError(f"cannot use {core_count} cores; this process may use {len(cores)}")
    return _pinned(cores[:core_count], functools.partial(func, *args, **kwargs))


def execute_with_all_cpu_cores(func: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    return func(*args, **kwargs)


def run_on_cpu(func: Callable[..., T]) -> Callable[..., T]:
    """A decorator for `execute_with_all_cpu_cores`."""

    @functools.wraps(func)
    def on_cpu(*args: Any, **kwargs: Any) -> T:
        return func(*args, **kwargs)

    return on_cpu


def retry_with_backoff(
    func: Callable[..., T], retries: int = RETRY_COUNT, delay: float = RETRY_DELAY, *args: Any, **kwargs: Any
) -> T:
    """Calls the function in this process, up to `retries` times in all."""
    for attempt in range(retries - 1):
        try:
            return func(*args, **kwargs)
        except Exception as error:
            _log.warning("attempt %d of %d failed with %r", attempt + 1, retries, error)
            time.sleep(delay * 2**attempt)
    return func(*args, **kwargs)


def execute_on_gpu(gpu_id: int, func: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    return _run_each(_local([gpu_id]), functools.partial(func, *args, **kwargs))[0]


def execute_on_multiple_gpus(
    gpu_ids: Sequence[int],
    func: Callable[..., T],
    *args: Any,
    all_gpus: bool = False,
    timeout: float | None = None,
    **kwargs: Any,
) -> list[T]:
    """Once on each GPU, side by side. `timeout` is in seconds, for each call."""
    places = _local([card["id"] for card in cards()] if all_gpus else gpu_ids)
    return _run_each(places, functools.partial(func, *args, **kwargs), timeout=timeout)


def distributed_execute_on_gpus(
    gpu_ids: Sequence[int],
    func: Callable[..., T],
    *args: Any,
    num_retries: int = RETRY_COUNT,
    retry_delay: float = RETRY_DELAY,
    **kwargs: Any,
) -> list[T]:
    """Once for each id: anywhere in a lab's queue or on the Ray cluster in RAY_ADDRESS, else on these GPUs."""
    if not gpu_ids:
        raise ValueError("name at least one GPU")
    places: list[dict[str, object]]
    if os.environ.get("STOKER_QUEUE"):
        places = [{}] * len(gpu_ids)
    elif os.environ.get("RAY_ADDRESS") or os.environ.get("RAY_API_SERVER_ADDRESS"):
        places = [{"pool": "ray"}] * len(gpu_ids)
    else:
        places = _local(gpu_ids)
    call = functools.partial(func, *args, **kwargs)
    return _run_each(places, call, retries=max(0, num_retries - 1), retry_delay=retry_delay)


def gpu_scheduler(function: Callable[..., Any], priority: int = 1, *args: Any, **kwargs: Any) -> Any:
    """Runs a function or a coroutine function on any free GPU. A lower number goes first."""
    return _run_each([{}], functools.partial(function, *args, **kwargs), priority=1 - priority)[0]


def _pinned(cores: Sequence[int], call: Callable[[], T]) -> T:
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        return call()
    finally:
        os.sched_setaffinity(0, before)


def _local(gpu_ids: Sequence[int]) -> list[dict[str, object]]:
    known = [card["id"] for card in cards()]
    for gpu_id in gpu_ids:
        if gpu_id not in known:
            raise ValueError(f"there is no GPU {gpu_id}; this machine has {known}")
    return [{"gpus": gpu_id, "queue": ""} for gpu_id in gpu_ids]


def _run_each(places: Sequence[dict[str, object]], call: functools.partial[T], **options: object) -> list[T]:
    usual = {"retries": RETRY_COUNT - 1, "retry_delay": RETRY_DELAY, "name": "clusterops"}
    with stoker.Executor(None, **{**usual, **options}) as executor:
        futures = [executor.options(**place).submit(_to_the_end, call) for place in places]
        done, unneeded = wait(futures, return_when=FIRST_EXCEPTION)
        for future in unneeded:
            future.cancel()
        return [future.result() for future in futures if future in done]


def _to_the_end(call: Callable[[], Any]) -> Any:
    value = call()
    return asyncio.run(value) if inspect.iscoroutine(value) else value
