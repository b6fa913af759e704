"""Runs an Optuna study with a task for each trial. The study stays in this process, so it needs no database."""

from __future__ import annotations

import os
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from typing import Any

import cloudpickle
import optuna
from optuna.trial import TrialState

from ._calls import CallFolder
from ._executor import Executor
from ._task import stoker_call

__all__ = ["optimize"]

METHODS = frozenset(
    "suggest_float suggest_int suggest_categorical suggest_uniform suggest_loguniform suggest_discrete_uniform"
    " report should_prune set_user_attr".split()
)
PROPERTIES = frozenset({"number", "params", "distributions", "user_attrs", "datetime_start"})
# A task that has yet to start has no trial, so these cost the sampler nothing.
TASKS_AHEAD = 2
LOOK_SECONDS = 0.01


def optimize(
    study: optuna.Study,
    objective: Callable[[Any], Any],
    n_trials: int,
    *,
    executor: Executor | None = None,
    catch: tuple[type[Exception], ...] = (),
) -> None:
    """Like `study.optimize`. A trial starts whenever a GPU is free, and its sampler knows all results so far.

    `executor` gives the tasks' options. An exception that is not in `catch` ends the other trials and is raised.
    """
    with ExitStack() as cleanup:
        _Driver(study, executor or cleanup.enter_context(Executor())).run(objective, n_trials, catch)


class _RemoteTrial:
    """A task's trial. Its questions and their answers are files, which reach across a shared file system."""

    def __init__(self, folder: str, slot: int) -> None:
        self._path = os.path.join(folder, f"{slot}-{os.environ['STOKER_ATTEMPT']}")
        self._lock = threading.Lock()
        self._ask("number")

    def __getattr__(self, name: str) -> Any:
        if name in METHODS:
            return lambda *arguments, **keywords: self._ask(name, *arguments, **keywords)
        if name in PROPERTIES:
            return self._ask(name)
        raise AttributeError(f"a trial in a Stoker task has no {name}")

    def _ask(self, attribute: str, /, *arguments: object, **keywords: object) -> Any:
        with self._lock:
            stoker_call.write(f"{self._path}.question", {}, cloudpickle.dumps((attribute, arguments, keywords)))
            folder, answer = os.path.split(f"{self._path}.answer")
            while answer not in os.listdir(folder):
                time.sleep(LOOK_SECONDS / 4)
            value, error = pickle.loads(stoker_call.read(f"{self._path}.answer")[1])
            os.unlink(f"{self._path}.answer")
        if error is not None:
            raise error
        return value


def _run_trial(objective: Callable[[Any], Any], folder: str, slot: int) -> tuple[bool, Any]:
    """A pruned trial is no failure of its task, which would be retried."""
    try:
        return False, objective(_RemoteTrial(folder, slot))
    except optuna.TrialPruned:
        return True, None


class _Driver:
    def __init__(self, study: optuna.Study, executor: Executor) -> None:
        self._study = study
        self._executor = executor if "name" in executor._options else executor.options(name="optuna")
        self._folder = CallFolder(executor._options, executor._conditions())
        self._slots: dict[Future[tuple[bool, Any]], int] = {}
        self._trials: dict[int, tuple[int, optuna.Trial]] = {}

    def run(self, objective: Callable[[Any], Any], count: int, catch: tuple[type[Exception], ...]) -> None:
        # Samplers that run out of points call `study.stop`, which Optuna allows only inside its own loop.
        self._study._stop_flag, self._study._thread_local.in_optimize_loop = False, True
        try:
            submitted = 0
            while self._slots or (submitted < count and not self._study._stop_flag):
                ahead = [future for future, slot in self._slots.items() if not future.running() and not future.done()]
                if self._study._stop_flag:
                    for future in ahead:
                        future.cancel()
                elif submitted < count and len(ahead) < TASKS_AHEAD:
                    self._slots[self._executor.submit(_run_trial, objective, self._folder.path, submitted)] = submitted
                    submitted += 1
                done = wait(self._slots, 0 if self._answer_questions() else LOOK_SECONDS, FIRST_COMPLETED).done
                for future in done:
                    self._conclude(future, catch)
        finally:
            for future in self._slots:
                future.cancel()
            for slot in list(self._trials):
                self._tell(slot, None, TrialState.FAIL)
            self._study._thread_local.in_optimize_loop = False
            self._folder.remove()

    def _answer_questions(self) -> bool:
        askers = [name.removesuffix(".question") for name in os.listdir(self._folder.path) if name.endswith("question")]
        for asker in askers:
            path = os.path.join(self._folder.path, asker)
            attribute, arguments, keywords = pickle.loads(stoker_call.read(f"{path}.question")[1])
            os.unlink(f"{path}.question")
            trial = self._trial(*map(int, asker.split("-")))
            if trial is not None:
                answer: tuple[object, Exception | None]
                try:
                    found = getattr(trial, attribute)
                    answer = found(*arguments, **keywords) if attribute in METHODS else found, None
                except Exception as error:
                    answer = None, error
                stoker_call.write(f"{path}.answer", {}, cloudpickle.dumps(answer))
        return bool(askers)

    def _trial(self, slot: int, attempt: int) -> optuna.Trial | None:
        """None for a task or an attempt that is over."""
        latest, earlier = self._trials.get(slot, (0, None))
        if attempt < latest or slot not in self._slots.values():
            return None
        if attempt > latest:
            if earlier is not None:
                # A retry gets the same parameters, and a clean record for the pruner.
                self._tell(slot, None, TrialState.FAIL)
                self._study.enqueue_trial(earlier.params)
            self._trials[slot] = attempt, self._study.ask()
        return self._trials[slot][1]

    def _conclude(self, future: Future[tuple[bool, Any]], catch: tuple[type[Exception], ...]) -> None:
        slot = self._slots.pop(future)
        error = None if future.cancelled() else future.exception()
        if future.cancelled() or error is not None:
            self._tell(slot, None, TrialState.FAIL)
            if error is not None and not isinstance(error, catch):
                raise error
        else:
            pruned, values = future.result()
            self._tell(slot, values, TrialState.PRUNED if pruned else None)

    def _tell(self, slot: int, values: Any, state: TrialState | None) -> None:
        if slot in self._trials:
            self._study.tell(self._trials.pop(slot)[1], values, state)
