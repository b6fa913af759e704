"""Runs a batch of Hydra's jobs as the tasks of one job."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn, JobStatus, configure_log, filter_overrides, run_job, setup_globals
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig, open_dict

from ._executor import Executor

log = logging.getLogger("hydra_plugins.stoker_launcher")


def launch(
    context: HydraContext,
    function: TaskFunction,
    config: DictConfig,
    options: Mapping[str, object],
    batch: Sequence[Sequence[str]],
    first: int,
) -> list[JobReturn]:
    setup_globals()
    configure_log(config.hydra.hydra_logging, config.hydra.verbose)
    # Resolved here, the time in the folder's name is cached in the config that the tasks get.
    os.makedirs(str(config.hydra.sweep.dir), exist_ok=True)
    run = functools.partial(_run, Singleton.get_state(), context, function, config)
    with Executor(None, **{"name": f"hydra {config.hydra.job.name}", **options}) as executor:
        tasks = executor._start_map(run, [(first + index, list(each)) for index, each in enumerate(batch)])
        log.info("Launching %d jobs as Stoker's job %s", len(batch), tasks.reference)
        for index, overrides in enumerate(batch):
            log.info("\t#%d : %s", first + index, " ".join(filter_overrides(overrides)))
        outcomes = [tasks.outcome(index) for index in range(len(batch))]
    return [value if error is None else _failure(each, error) for each, (value, error) in zip(batch, outcomes)]


def _run(
    state: Any, context: HydraContext, function: TaskFunction, config: DictConfig, number: int, overrides: list[str]
) -> JobReturn:
    Singleton.set_state(state)
    setup_globals()
    own = context.config_loader.load_sweep_config(config, overrides)
    with open_dict(own):
        own.hydra.job.id = own.hydra.job.num = number
    HydraConfig.instance().set_config(own)
    result = run_job(function, own, "hydra.sweep.dir", "hydra.sweep.subdir", context)
    # Hydra has caught the function's exception. Reading this raises it again, so that the task fails.
    _ = result.return_value
    return result


def _failure(overrides: Sequence[str], error: BaseException) -> JobReturn:
    failed = JobReturn(overrides=list(overrides), status=JobStatus.FAILED)
    failed.return_value = error
    return failed
