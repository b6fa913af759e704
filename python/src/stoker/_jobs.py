"""Jobs of commands, which the background agent runs and which outlive this program."""

from __future__ import annotations

import itertools
import json
import os
import queue as queues
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from . import _bridge, _options, _rows
from ._errors import UsageError


class Job:
    """A job in a queue or in a shared directory. It can be pickled, and `stoker.job(job.id)` finds it again."""

    def __init__(self, id: int | str, queue: str | None = None) -> None:
        self.id = id
        self._queue = queue
        self._waiting: _bridge.Request | None = None

    def __str__(self) -> str:
        return str(self.id)

    def __repr__(self) -> str:
        return f"stoker.job({self.id!r})"

    def __reduce__(self) -> tuple[type[Job], tuple[int | str, str | None]]:
        return Job, (self.id, self._queue)

    def status(self) -> dict[str, Any]:
        """As `stoker status JOB --json`, with `state`, `counts` and `tasks`."""
        status: dict[str, Any] = json.loads(self._call("status", "--json", str(self)))
        return status

    def wait(self, timeout: float | None = None) -> bool:
        """Whether every task succeeded. After `timeout` seconds it raises TimeoutError, and the job goes on."""
        deadline = None if timeout is None else time.monotonic() + timeout
        if self._waiting is None:
            self._waiting = _bridge.start(["wait", str(self)], _bridge.Conditions.now(self._queue))
        request = self._waiting
        try:
            while request.code is None:
                request.receive(None if deadline is None else max(0, deadline - time.monotonic()))
        except queues.Empty:
            raise TimeoutError(f"job {self} has not ended") from None
        self._waiting = None
        if request.code >= _bridge.USAGE:
            raise request.error()
        return request.code == 0

    def cancel(self) -> None:
        self._call("cancel", str(self), quiet=True)

    def retry(self, **options: object) -> None:
        """Queues the tasks that did not succeed. The keywords are the flags of `stoker retry`."""
        self._waiting = None
        given = {name: value for name, value in options.items() if value is not False}
        self._call("retry", *_options.flags(given), str(self))

    def log(self, task: int = 0) -> str:
        """The output of a task's latest attempt."""
        return self._call("logs", f"{self}.{task}", quiet=True).decode(errors="replace")

    def results(
        self,
        *names: str,
        where: Mapping[str, object] | Iterable[str] | None = None,
        best: int | None = None,
        group_by: Iterable[str] | None = None,
        **patterns: str,
    ) -> list[dict[str, Any]]:
        """A flat row for each task or group, as `pandas.DataFrame` takes them, with the job's metrics.

        `names` and `patterns` add metrics from the logs. The first group of a pattern's last match is its value.
        """
        metrics = [*names, *(f"{name}={pattern}" for name, pattern in patterns.items())]
        table = self._table(metric=metrics, where=where, best=best, group_by=group_by)
        return _rows.of_tasks(table["results"]) if group_by is None else _rows.of_groups(table["groups"])

    def history(
        self, *, where: Mapping[str, object] | Iterable[str] | None = None, best: int | None = None
    ) -> list[dict[str, Any]]:
        """A flat row for each point of the tasks' curves, with `metric`, `step` and `value`."""
        return _rows.of_tasks(self._table(history=True, where=where, best=best)["history"])

    def _table(self, **options: object) -> Any:
        return json.loads(self._call("results", "--json", *_options.flags(options), str(self)))

    def _call(self, *arguments: str, quiet: bool = False) -> bytes:
        return _bridge.call(arguments, _bridge.Conditions.now(self._queue), quiet=quiet)


def submit(
    command: str | Sequence[object],
    params: Mapping[str, object] | Iterable[Mapping[str, object]] | None = None,
    **options: object,
) -> Job:
    """Like `stoker submit`, whose flags are the keywords. `command` is a bash line, or a program and its arguments.

    `params` fills the command's `{placeholders}`. A mapping of names to their values makes a grid, in which the last
    varies fastest. A list of mappings makes a task of each.
    """
    if options.get("dry_run"):
        raise UsageError("stoker.submit returns a job, so it does not take dry_run")
    work = [f"--command={command}"] if isinstance(command, str) else ["--", *map(str, command)]
    lab = None if options.get("queue") is None else str(options["queue"])
    with ExitStack() as cleanup:
        if params is not None:
            table = cleanup.enter_context(tempfile.NamedTemporaryFile("w", prefix="params-", suffix=".jsonl"))
            for point in _points(params):
                print(json.dumps({name: str(value) for name, value in point.items()}), file=table)
            table.flush()
            work.insert(0, f"--params={table.name}")
        printed = _bridge.call(["submit", *_options.flags(options), *work], _bridge.Conditions.now(lab))
    reference = os.fsdecode(printed).removesuffix("\n")
    return Job(int(reference) if reference.isdigit() else reference, lab)


def job(reference: int | str | os.PathLike[str], *, queue: str | None = None) -> Job:
    """Finds a job by its id, its name, "last" or its shared directory."""
    text = str(reference) if isinstance(reference, (int, str)) else os.path.abspath(reference)
    # Few tasks are in this state, which keeps the answer short.
    found = json.loads(_bridge.call(["status", "--json", "--state=lost", text], _bridge.Conditions.now(queue)))["id"]
    return Job(found if isinstance(found, int) else os.path.abspath(found), queue)


def _points(params: Mapping[str, object] | Iterable[Mapping[str, object]]) -> Iterable[Mapping[str, object]]:
    if not isinstance(params, Mapping):
        return params
    axes = [
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        for values in params.values()
    ]
    for name, values in zip(params, axes):
        if not values:
            raise UsageError(f"the parameter {name} has no values")
    return (dict(zip(params, point)) for point in itertools.product(*axes))
