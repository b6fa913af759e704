"""Jobs of commands, which the background agent runs and which outlive this program."""

from __future__ import annotations

import json
import operator
import os
import queue as queues
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from datetime import timedelta
from typing import Any, Union

from . import _bridge, _inputs, _options, _rows
from ._errors import UsageError
from ._inputs import Params

Tasks = Union[int, Iterable[int], None]
States = Union[str, Iterable[str], None]
Where = Union[Mapping[str, object], Iterable[str], None]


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

    def cancel(self, tasks: Tasks = None, *, state: States = None, where: Where = None) -> None:
        """Ends the job, or those of its tasks that have these indices and states and meet the conditions."""
        self._steer("cancel", tasks, {"state": state, "where": where}, quiet=True)

    def hold(self, tasks: Tasks = None, *, state: States = None, where: Where = None) -> None:
        """Keeps queued tasks from starting."""
        self._steer("hold", tasks, {"state": state, "where": where}, quiet=True)

    def unhold(self, tasks: Tasks = None, *, state: States = None, where: Where = None) -> None:
        """Lets held tasks start."""
        self._steer("unhold", tasks, {"state": state, "where": where}, quiet=True)

    def requeue(self, tasks: Tasks = None, *, state: States = None, where: Where = None) -> None:
        """Ends running attempts, so that their tasks run again at no cost in retries."""
        self._steer("requeue", tasks, {"state": state, "where": where}, quiet=True)

    def pause(self, tasks: Tasks = None, *, state: States = None, where: Where = None) -> None:
        """Moves running tasks off their GPUs. Where that cannot be done, it only stops them and says so."""
        self._steer("pause", tasks, {"state": state, "where": where})

    def unpause(self, tasks: Tasks = None, *, state: States = None, where: Where = None) -> None:
        """Brings paused tasks back."""
        self._steer("unpause", tasks, {"state": state, "where": where})

    def retry(self, tasks: Tasks = None, **options: object) -> None:
        """Queues the tasks that did not succeed. The keywords are the flags of `stoker retry`."""
        self._waiting = None
        self._steer("retry", tasks, _options.changes(options))

    def set(self, **options: object) -> None:
        """Changes devices, needs, limits and policy. The keywords are flags, and False takes one back."""
        self._steer("set", None, _options.changes(options))

    def add(
        self,
        params: Params | None = None,
        *,
        commands: Iterable[str] | None = None,
        samples: int | None = None,
        repeat: bool = False,
    ) -> range:
        """Extends the job with points, bash lines or random samples, and returns the indices of the new tasks."""
        if params is None and commands is None and samples is None:
            raise UsageError("give params, commands or samples to add")
        self._waiting = None
        words = _options.flags({"samples": samples, "repeat": repeat or None})
        with ExitStack() as cleanup:
            if params is not None:
                words.append(_inputs.table(params, cleanup))
            if commands is not None:
                words.append(_inputs.commands(commands, cleanup))
            added = self._call("add", str(self), *words).decode().strip().partition(".")[2].split("..")
        return range(int(added[0]), int(added[-1]) + 1) if added[0] else range(0)

    def show(self) -> dict[str, Any]:
        """As `stoker show JOB --json`, with the `command` that would submit it again."""
        shown: dict[str, Any] = json.loads(self._call("show", "--json", str(self), quiet=True))
        return shown

    def rerun(self, **options: object) -> Job:
        """Submits a copy. The keywords are the flags of `stoker rerun`, such as `downstream`."""
        given = _options.changes(options)
        copies = json.loads(self._call("rerun", "--json", *_options.flags(given), str(self)))["jobs"]
        return _found(copies[0]["id"], self._queue)

    def grep(self, pattern: str, *, state: States = None, where: Where = None) -> list[dict[str, Any]]:
        """The lines of the latest attempts that match, each with `task`, `attempt`, `line` and `text`."""
        flags = _options.flags({"grep": pattern, "state": state, "where": where})
        request = _bridge.start(["logs", "--json", *flags, str(self)], _bridge.Conditions.now(self._queue))
        # Like grep, it exits with 1 if nothing matches.
        while request.code is None:
            request.receive()
        if request.code >= _bridge.USAGE:
            raise request.error()
        request.show_notes()
        matches: list[dict[str, Any]] = json.loads(request.output)["matches"]
        return matches

    def log(self, task: int = 0) -> str:
        """The output of a task's latest attempt."""
        return self._call("logs", f"{self}.{task}", quiet=True).decode(errors="replace")

    def results(
        self,
        *names: str,
        where: Where = None,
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

    def history(self, *, where: Where = None, best: int | None = None) -> list[dict[str, Any]]:
        """A flat row for each point of the tasks' curves, with `metric`, `step` and `value`."""
        return _rows.of_tasks(self._table(history=True, where=where, best=best)["history"])

    def _steer(self, verb: str, tasks: Tasks, options: Mapping[str, object], *, quiet: bool = False) -> None:
        mark = "." if isinstance(self.id, int) else ":"
        references = [str(self)] if tasks is None else [f"{self}{mark}{span}" for span in _spans(tasks)]
        if references:
            self._call(verb, *_options.flags(options), *references, quiet=quiet)

    def _table(self, **options: object) -> Any:
        return json.loads(self._call("results", "--json", *_options.flags(options), str(self)))

    def _call(self, *arguments: str, quiet: bool = False) -> bytes:
        return _bridge.call(arguments, _bridge.Conditions.now(self._queue), quiet=quiet)


def submit(
    command: str | Sequence[object],
    params: Params | None = None,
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
            work.insert(0, _inputs.table(params, cleanup))
        printed = _bridge.call(["submit", *_options.flags(options), *work], _bridge.Conditions.now(lab))
    reference = os.fsdecode(printed).removesuffix("\n")
    return Job(int(reference) if reference.isdigit() else reference, lab)


def job(reference: int | str | os.PathLike[str], *, queue: str | None = None) -> Job:
    """Finds a job by its id, its name, "last" or its shared directory."""
    text = str(reference) if isinstance(reference, (int, str)) else os.path.abspath(reference)
    # Few tasks are in this state, which keeps the answer short.
    found = json.loads(_bridge.call(["status", "--json", "--state=lost", text], _bridge.Conditions.now(queue)))["id"]
    return _found(found, queue)


def jobs(*, since: str | timedelta | None = None, name: str | None = None, queue: str | None = None) -> list[Job]:
    """The jobs that `stoker status` lists. `name` may have wildcards."""
    flags = _options.flags({"since": since, "name": name})
    listed = json.loads(_bridge.call(["status", "--json", *flags], _bridge.Conditions.now(queue)))["jobs"]
    return [_found(each["id"], queue) for each in listed]


def _found(id: int | str, queue: str | None) -> Job:
    return Job(id if isinstance(id, int) else os.path.abspath(id), queue)


def _spans(tasks: int | Iterable[int]) -> list[str]:
    if isinstance(tasks, range) and tasks.step == 1 and tasks:
        return [f"{tasks[0]}..{tasks[-1]}"]
    return [str(operator.index(task)) for task in (tasks if isinstance(tasks, Iterable) else [tasks])]
