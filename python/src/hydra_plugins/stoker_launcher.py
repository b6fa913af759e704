"""`-m hydra/launcher=stoker`. Hydra imports this in every program, so the work is in a module that loads when used."""

from __future__ import annotations

from collections.abc import Sequence

from hydra.core.config_store import ConfigStore
from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

# Any other keyword of stoker.Executor can be added with a plus: +hydra.launcher.stall=10m.
USUAL_OPTIONS = (
    "gpus ids gpus_per_task vram cpus mem jobs fast retries timeout name queue pool sbatch qsub bsub max_agents"
)


class StokerLauncher(Launcher):
    def __init__(self, **options: object) -> None:
        self._options = {name: value for name, value in options.items() if value is not None}

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self._program = hydra_context, task_function, config

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> Sequence[JobReturn]:
        from stoker._hydra import launch

        return launch(*self._program, self._options, job_overrides, initial_job_idx)


ConfigStore.instance().store(
    group="hydra/launcher",
    name="stoker",
    node={"_target_": f"{__name__}.StokerLauncher", **dict.fromkeys(USUAL_OPTIONS.split())},
    provider="stoker",
)
