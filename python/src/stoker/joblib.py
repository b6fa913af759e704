"""Importing this registers the joblib back end "stoker", whose keywords are those of `stoker.Executor`.

with joblib.parallel_config(backend="stoker", vram="auto"):
    search.fit(features, labels)
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import joblib

from ._batches import finish
from ._executor import Executor

__all__: list[str] = []

# joblib hands over only twice this many calls ahead, and Stoker decides how many of them run.
UNLIMITED = 64


class StokerBackend(joblib.ParallelBackendBase):  # type: ignore[misc]
    supports_retrieve_callback = True
    default_n_jobs = -1

    def __init__(self, nesting_level: int | None = None, **options: object) -> None:
        super().__init__(nesting_level=nesting_level)
        self._options = options
        self._limit: dict[str, object] = {}
        self._executor: Executor | None = None

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        if n_jobs == 0:
            raise ValueError("n_jobs == 0 in Parallel has no meaning")
        # With 1, joblib would run the calls in this process, on whatever GPU.
        return UNLIMITED if n_jobs is None or n_jobs < 0 else max(2, n_jobs)

    def configure(self, n_jobs: int | None = -1, parallel: object = None, **_: object) -> int:
        self.parallel = parallel
        self._limit = {"jobs": n_jobs} if n_jobs is not None and n_jobs > 0 else {}
        return self.effective_n_jobs(n_jobs)

    def submit(self, func: Callable[[], Any], callback: Callable[[Future[Any]], None] | None = None) -> Future[Any]:
        if self._executor is None:
            self._executor = Executor(None, **{"name": "joblib", **self._limit, **self._options})
        future = self._executor.submit(func)
        if callback is not None:
            future.add_done_callback(callback)
        return future

    apply_async = submit

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        return future.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        self._finish(stop=True)

    def terminate(self) -> None:
        self._finish(stop=False)

    def _finish(self, *, stop: bool) -> None:
        executor, self._executor = self._executor, None
        if executor is not None:
            finish(executor._jobs.close(), stop=stop)


joblib.register_parallel_backend("stoker", StokerBackend)
