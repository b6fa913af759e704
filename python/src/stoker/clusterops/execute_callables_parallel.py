from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import stoker


def execute_parallel_optimized(
    callables_with_args: Iterable[tuple[Callable[..., Any], Sequence[Any]]],
    max_workers: int | None = None,
    chunk_size: int | None = None,
    retries: int = 3,
    **kwargs: Any,
) -> list[Any]:
    """Runs each function on the CPU, in a task of its own, and returns the results in order."""
    most = max_workers or len(os.sched_getaffinity(0))
    with stoker.Executor(most, gpus_per_task=0, retries=max(0, retries - 1), name="clusterops") as executor:
        return list(executor.map(lambda call: call[0](*call[1], **kwargs), callables_with_args))
