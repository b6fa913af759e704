"""A random search with --prune, beside the same search without it and beside Optuna's successive halving.

The `python` on the PATH must have scikit-learn and Optuna.
"""

import json
import statistics
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from harness import PROJECT, Scratch, target

SPACE = "--random 'lr=loguniform(1e-5,1e-1)' --random 'width=int(16,128)' --random 'alpha=loguniform(1e-6,1)'"


class Search(NamedTuple):
    seconds: float
    epochs: int
    best: int


def run(scratch: Scratch, seed: int, flags: str) -> tuple[Search, list[dict[str, Any]]]:
    """The time is that for which tasks held a device, with their start and their end."""
    scratch.output(
        f"stoker run --ids A,B --warm {SPACE} --samples 100 --seed {seed} --minimize val_loss {flags}"
        f" -- python '{PROJECT}/bench/work/digits.py' {{lr}} {{width}} {{alpha}} {seed}"
    )
    job = json.loads(scratch.output("stoker status last --json"))
    tasks = job["tasks"]
    seconds = sum(moment(task["ended_at"]) - moment(task["started_at"]) for task in tasks)
    epochs = sum(len(printed(task)) for task in tasks)
    return Search(seconds, epochs, int(job["best"]["task"].split(".")[1])), tasks


def moment(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def printed(task: dict[str, Any]) -> list[float]:
    return [float(line.split()[-1]) for line in Path(task["log"]).read_text().splitlines() if "val_loss" in line]


def pruning(scratch: Scratch) -> bool:
    """100 random points of a perceptron on scikit-learn's digits, 60 epochs each; five seeds"""
    scratch.environment.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PYTHONDONTWRITEBYTECODE="1")
    rows: dict[str, list[tuple[float, float, int]]] = {}
    for seed in range(1, 6):
        full, tasks = run(scratch, seed, "")
        ranking = sorted(range(len(tasks)), key=lambda index: printed(tasks[index])[-1])
        searches = {"stoker --prune": run(scratch, seed, "--prune")[0]}
        (scratch.path / "points.json").write_text(json.dumps([task["params"] for task in tasks]))
        peer = scratch.output(f"python '{PROJECT}/bench/work/digits_optuna.py' {seed} <points.json")
        searches.update({name: Search(*outcome) for name, outcome in json.loads(peer).items()})
        print(f"  seed {seed}: {full.seconds:.0f} s for all to the end")
        for name, search in searches.items():
            row = (search.seconds / full.seconds, search.epochs / full.epochs, ranking.index(search.best) + 1)
            rows.setdefault(name, []).append(row)
            print(f"    {name}: {row[0]:.1%} of the time, {row[1]:.1%} of the epochs, rank {row[2]}", flush=True)
    medians = {name: [statistics.median(column) for column in zip(*each, strict=True)] for name, each in rows.items()}
    for name, (time, epochs, rank) in medians.items():
        print(f"  {name}, median: {time:.1%} of the time, {epochs:.1%} of the epochs, rank {rank}")
    time, _, rank = medians["stoker --prune"]
    cheap = target(f"{time:.1%} of the device time (under a third)", time < 1 / 3)
    return target(f"the best found has rank {rank} in the full run (at most 5)", rank <= 5) and cheap


BENCHMARKS = {"pruning": pruning}
