"""`submitit.AutoExecutor(folder, cluster="stoker")`. Run as a module, this is the task of one submission."""

from __future__ import annotations

import json
import os
import shlex
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import Any, ClassVar

from submitit.core import core, job_environment, submission, utils

import stoker

STATES = {"queued": "PENDING", "held": "PENDING", "succeeded": "COMPLETED", "timed_out": "TIMEOUT"}
PATIENCE_SECONDS = 120
MOST_TIMEOUTS = 3


class StokerWatcher(core.InfoWatcher):
    """Asking the engine costs little, so nothing is cached."""

    def __init__(self) -> None:
        super().__init__()
        self.queues: dict[str, str | None] = {}

    def get_info(self, job_id: str, mode: str = "standard") -> dict[str, Any]:
        task: dict[str, Any] = json.loads(self.call(job_id, "status", "--json"))["tasks"][0]
        return task

    def get_state(self, job_id: str, mode: str = "standard") -> str:
        try:
            state: str = self.get_info(job_id)["state"]
        except stoker.UsageError:
            return "REMOVED"
        except stoker.StokerError:
            return "UNKNOWN"
        return STATES.get(state, state.upper())

    def call(self, job_id: str, *verb: str) -> bytes:
        job = stoker.Job(job_id, self.queues.get(job_id))
        return job._call(*verb, job_id.replace("_", "."), quiet=True)


class StokerJob(core.Job[core.R]):
    watcher = StokerWatcher()

    def __init__(self, folder: Path | str, job_id: str, tasks: Any = (0,), queue: str | None = None) -> None:
        self._queue = queue
        super().__init__(folder, job_id, tasks)
        if not (queue or os.environ.get("STOKER_QUEUE")):
            # Only a file system shared with another machine can be late with the result.
            self._results_timeout_s = 0

    def done(self, force_check: bool = False) -> bool:
        """An attempt that is retried has left a result file too, so that file does not tell."""
        return self.watcher.is_done(self.job_id)

    def wait(self) -> None:
        if not self.done():
            stoker.Job(self.job_id.replace("_", "."), self._queue).wait()

    def cancel(self, check: bool = True) -> None:
        try:
            self.watcher.call(self.job_id, "cancel")
        except stoker.StokerError:
            if check:
                raise

    def _register_in_watcher(self) -> None:
        self.watcher.queues[self.job_id] = self._queue


class StokerJobEnvironment(job_environment.JobEnvironment):
    _env: ClassVar[dict[str, str]] = {
        "job_id": "STOKER_JOB",
        "array_job_id": "STOKER_JOB",
        "array_task_id": "STOKER_TASK",
        # A task is one process, and these are never set.
        **{name: f"STOKER_{name.upper()}" for name in ("num_tasks", "num_nodes", "node", "global_rank", "local_rank")},
    }

    def _handle_signals(self, paths: utils.JobPaths, submission: utils.DelayedSubmission) -> None:
        """submitit ignores TERM, with which Stoker asks a task to checkpoint and leave."""
        if hasattr(submission.function, "checkpoint"):
            signal.signal(signal.SIGTERM, job_environment.SignalHandler(self, paths, submission).checkpoint_and_exit)


class StokerExecutor(core.Executor):
    job_class = StokerJob

    @classmethod
    def affinity(cls) -> int:
        """It is used only when it is named."""
        return -1

    @classmethod
    def _valid_parameters(cls) -> set[str]:
        """AutoExecutor also takes these without a prefix, so a name such as `mem` would be taken from Slurm."""
        return {"options"}

    def _internal_process_submissions(self, delayed_submissions: list[utils.DelayedSubmission]) -> list[core.Job[Any]]:
        options = {"warm": len(delayed_submissions) > 1, **self._stoker_options()}
        base = utils.JobPaths.get_first_id_independent_folder(self.folder)
        base.mkdir(parents=True, exist_ok=True)
        ready = base / f".stoker-{uuid.uuid4().hex}"
        drafts = [Path(f"{ready}-{index}") for index in range(len(delayed_submissions))]
        try:
            for delayed, draft in zip(delayed_submissions, drafts):
                delayed.set_timeout(self.parameters.get("timeout_min", 0), MOST_TIMEOUTS)
                delayed.dump(draft)
            job = stoker.submit(self._line(ready), None, param=f"index=0..{len(drafts) - 1}", **options)
            jobs: list[core.Job[Any]] = [
                StokerJob(self.folder, f"{job}_{index}", queue=job._queue) for index in range(len(drafts))
            ]
            for each, draft in zip(jobs, drafts):
                each.paths.folder.mkdir(parents=True, exist_ok=True)
                # Another queue's job may have had this id.
                for stale in (each.paths.result_pickle, each.paths.stdout, each.paths.stderr):
                    stale.unlink(missing_ok=True)
                draft.replace(each.paths.submitted_pickle)
            ready.touch()
            return jobs
        finally:
            for draft in drafts:
                draft.unlink(missing_ok=True)

    def _stoker_options(self) -> dict[str, Any]:
        given = self.parameters
        options: dict[str, Any] = {
            "name": given.get("name", "submitit"),
            "gpus_per_task": given.get("gpus_per_node"),
            "cpus": given.get("cpus_per_task"),
            "timeout": f"{given['timeout_min']}m" if given.get("timeout_min") else None,
            "mem": f"{round(given['mem_gb'] * 1024)}M" if given.get("mem_gb") else None,
            **given.get("options", {}),
        }
        if given.get("nodes", 1) != 1 or given.get("tasks_per_node", 1) != 1:
            raise stoker.UsageError(
                "a Stoker task is one process on one machine, so nodes and tasks_per_node must be 1"
            )
        if options.get("pool") or options.get("shared"):
            raise stoker.UsageError("submitit's jobs need a queue; for other machines, give stoker_options a queue")
        return options

    def _line(self, ready: Path) -> str:
        merged = "merged" if self.parameters.get("stderr_to_stdout") else "apart"
        return shlex.join([sys.executable, "-u", "-m", __name__, str(self.folder), str(ready), merged]) + " {index}"


def _copy_stream(descriptor: int, file: Path) -> None:
    """To submitit's file, as well as to the task's log."""
    tee = subprocess.Popen(["tee", "-i", "-a", file], stdin=subprocess.PIPE, stdout=descriptor)
    assert tee.stdin is not None
    os.dup2(tee.stdin.fileno(), descriptor)
    tee.stdin.close()
    tee.returncode = 0


def _run_task(folder: str, ready: str, streams: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while os.path.basename(ready) not in os.listdir(os.path.dirname(ready)):
        if time.monotonic() > deadline:
            sys.exit("the program that submitted this task ended before it had stored the call")
        time.sleep(0.02)
    os.environ["SUBMITIT_EXECUTOR"] = StokerExecutor.name()
    paths = utils.JobPaths(folder, f"{os.environ['STOKER_JOB']}_{os.environ['STOKER_TASK']}", 0)
    paths.result_pickle.unlink(missing_ok=True)
    _copy_stream(1, paths.stdout)
    _copy_stream(2, paths.stdout if streams == "merged" else paths.stderr)
    submission.process_job(folder)


if __name__ == "__main__":
    _run_task(*sys.argv[1:4])
