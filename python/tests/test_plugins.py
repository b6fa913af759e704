"""Each plug-in, with the real library."""

import json
import os
from pathlib import Path

import calls
import pytest
import stoker
from conftest import is_alive, until

HYDRA_APP = """
    import hydra, logging, os, sys, time

    @hydra.main(version_base="1.3", config_path=None)
    def main(config):
        if "STOKER_GPUS" in os.environ:
            open(f"began-{os.environ['STOKER_GPUS']}", "w").close()
            while not (os.path.exists("began-a") and os.path.exists("began-b")):
                time.sleep(0.02)
        logging.info("quotient %s", 6 // config.n)
        print("stoker" in sys.modules)

    main()
"""


def test_hydra_runs_a_multirun_side_by_side_and_reports_a_failure(box):
    pytest.importorskip("hydra")
    launcher = ["-m", "hydra/launcher=stoker", "hydra.launcher.ids=[a,b]", "+hydra.launcher.stall=1h"]

    run = box.run(HYDRA_APP, *launcher, "+n=1,0,3", code=1)

    assert "Error executing job with overrides: ['+n=0']" in run.stderr
    assert "ZeroDivisionError" in run.stderr
    (sweep,) = Path("multirun").glob("*/*")
    assert (sweep / "0/program.log").read_text().endswith("quotient 6\n")
    assert (sweep / "2/program.log").read_text().endswith("quotient 2\n")
    assert [task["state"] for task in stoker.job(1).status()["tasks"]] == ["succeeded", "failed", "succeeded"]
    assert box.run(HYDRA_APP, "+n=1").stdout.endswith("False\n")


def test_optuna_goes_on_beside_a_slow_trial_and_prunes():
    optuna = pytest.importorskip("optuna")
    from stoker.optuna import optimize

    def objective(trial):
        x = trial.suggest_int("x", 0, 5)
        trial.set_user_attr("device", os.environ["STOKER_GPUS"])
        if trial.number == 0:
            calls.wait_for("last-began")
        elif trial.number == 5:
            Path("last-began").touch()
        trial.report(x, step=0)
        if trial.should_prune():
            raise optuna.TrialPruned
        return 10 * x

    study = optuna.create_study(
        sampler=optuna.samplers.GridSampler({"x": range(6)}), pruner=optuna.pruners.ThresholdPruner(upper=3.5)
    )
    with stoker.Executor(ids=["a", "b"], retries=1) as pool:
        optimize(study, objective, n_trials=6, executor=pool)

    outcomes = sorted((trial.params["x"], trial.state.name, trial.value) for trial in study.trials)
    assert outcomes == [*((x, "COMPLETE", 10 * x) for x in range(4)), (4, "PRUNED", 4), (5, "PRUNED", 5)]
    assert {trial.user_attrs["device"] for trial in study.trials} == {"a", "b"}


def test_optuna_retries_a_trial_with_its_parameters_and_settles_all_after_an_error():
    optuna = pytest.importorskip("optuna")
    from stoker.optuna import optimize

    study = optuna.create_study()
    with stoker.Executor(ids=["a"], retries=1, retry_delay=0) as pool:
        optimize(study, lambda trial: calls.fail_once(trial.suggest_float("x", 0, 1)), 1, executor=pool)
        optimize(study, lambda trial: 1 / 0, 1, executor=pool.options(retries=0), catch=(ZeroDivisionError,))
        with pytest.raises(ValueError, match="low"):
            optimize(study, lambda trial: trial.suggest_float("x", 1, 0), 50, executor=pool.options(retries=0))

    assert [trial.state.name for trial in study.trials[:3]] == ["FAIL", "COMPLETE", "FAIL"]
    assert study.trials[0].params["x"] == study.best_value
    assert {trial.state.name for trial in study.trials[3:]} == {"FAIL"}


@pytest.fixture
def submitit(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(calls.__file__))
    return pytest.importorskip("submitit")


def test_submitit_makes_one_job_of_an_array_and_is_used_only_when_named(box, submitit):
    def divide(a, b):
        print("to stdout", submitit.JobEnvironment().job_id)
        return calls.fail_once(a) / b

    executor = submitit.AutoExecutor("logs/%j", cluster="stoker")
    options = {"ids": ["a", "b"], "retries": 1, "retry_delay": 0}
    executor.update_parameters(name="halves", timeout_min=5, slurm_partition="gpu", stoker_options=options)

    good, bad = executor.map_array(divide, [6, 6], [2, 0])

    assert good.result() == 3
    with pytest.raises(submitit.core.utils.FailedJobError, match="ZeroDivisionError"):
        bad.result()
    assert (good.job_id, good.state, bad.state) == ("1_0", "COMPLETED", "FAILED")
    assert "to stdout 1_0" in good.stdout()
    assert "ZeroDivisionError" in bad.stderr()
    assert "to stdout 1_0" in box.stoker("logs", "1.0")
    assert [job["name"] for job in json.loads(box.stoker("status", "--json"))["jobs"]] == ["halves"]
    assert submitit.AutoExecutor("logs").cluster != "stoker"


def test_submitit_checkpoints_on_cancel_and_never_takes_an_old_result(box, submitit):
    class Counter(submitit.helpers.Checkpointable):
        def __call__(self):
            self.progress = 7
            calls.wait_for("never")

    executor = submitit.AutoExecutor("logs", cluster="stoker")
    executor.update_parameters(stoker_options={"ids": ["a"], "grace": "1h"})
    submitit.core.utils.cloudpickle_dump(("success", "old"), Path("old"))
    Path("logs").mkdir(exist_ok=True)
    Path("old").rename("logs/1_0_0_result.pkl")
    job = executor.submit(Counter())
    (pid,) = box.await_pids(1)
    assert (job.state, job.done()) == ("RUNNING", False)

    job.cancel()

    assert isinstance(job.exception(), submitit.core.utils.UncompletedJobError)
    until(lambda: not is_alive(pid))
    assert job.submission().function.progress == 7


def test_joblib_spreads_a_scikit_learn_search_over_the_devices():
    joblib = pytest.importorskip("joblib")
    pytest.importorskip("sklearn")
    import stoker.joblib
    from sklearn.datasets import load_digits
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    def scores():
        return list(
            GridSearchCV(SVC(), {"C": [0.01, 1]}, cv=2)
            .fit(*load_digits(return_X_y=True))
            .cv_results_["mean_test_score"]
        )

    with joblib.parallel_config(backend="stoker", ids=["a", "b"]):
        spread = scores()
        with pytest.raises(ZeroDivisionError):
            joblib.Parallel()([joblib.delayed(calls.wait_for)("never"), joblib.delayed(divmod)(1, 0)])

    assert spread == scores()
    tasks = stoker.job(1).status()["tasks"]
    assert len(tasks) == 4
    assert {task["gpus"][0] for task in tasks} == {"a", "b"}
    assert stoker.job(2).status()["counts"]["running"] == 0
