"""Gives the points on stdin to Optuna's successive halving, in order, and prints how that went. Usage: ... SEED"""

import json
import sys
import time

import optuna
from digits import losses

SEED = int(sys.argv[1])
POINTS = json.load(sys.stdin)
PRUNERS = {
    "Optuna, default settings": optuna.pruners.SuccessiveHalvingPruner(),
    "Optuna, Stoker's rungs": optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=3),
}


def objective(trial: optuna.Trial) -> float:
    point = POINTS[trial.number]
    for epoch, loss in enumerate(losses(float(point["lr"]), int(point["width"]), float(point["alpha"]), SEED), 1):
        trial.report(loss, epoch)
        if trial.should_prune():
            raise optuna.TrialPruned
    return loss


optuna.logging.set_verbosity(optuna.logging.ERROR)
outcomes = {}
for name, pruner in PRUNERS.items():
    study = optuna.create_study(pruner=pruner)
    began = time.perf_counter()
    study.optimize(objective, n_trials=len(POINTS))
    epochs = sum(len(trial.intermediate_values) for trial in study.trials)
    outcomes[name] = [time.perf_counter() - began, epochs, study.best_trial.number]
print(json.dumps(outcomes))
