import math
import pickle
import sys
from pathlib import Path

import pytest
import stoker
from conftest import until

TRAIN = """
import stoker, sys
for step in range(3):
    stoker.log(step=step, loss=float(sys.argv[1]) * step)
print("acc: 0.5", sys.argv[2])
"""


def test_a_sweep_is_found_from_another_process_and_its_rows_suit_pandas(box):
    pandas = pytest.importorskip("pandas")
    Path("train.py").write_text(TRAIN)
    params = {"lr": [1e-05, 0.5], "time": ["a, b", "$(false) 1..3"]}
    job = stoker.submit([sys.executable, "train.py", "{lr}", "{time}"], params, ids=["a", "b"], name="sweep")

    found = box.run("import stoker; job = stoker.job('sweep'); print(job.id, job.wait())")
    table = pandas.DataFrame(pickle.loads(pickle.dumps(job)).results(acc=r"acc: (\S+)"))

    assert found.stdout == "1 True\n"
    assert list(table.columns[:3]) == ["task", "lr", "time"]
    assert list(table.lr) == [1e-05, 1e-05, 0.5, 0.5]
    assert list(table.time) == ["a, b", "$(false) 1..3"] * 2
    assert list(table.loss) == [2e-05, 2e-05, 1.0, 1.0]
    assert set(table.acc) == {0.5}
    assert set(table.state) == {"succeeded"}
    assert (table.stoker_time > 0).all()
    assert job.log(1).endswith("acc: 0.5 $(false) 1..3\n")
    assert [(row["lr"], row["loss_mean"], row["tasks"]) for row in job.results(group_by="lr")] == [
        (1e-05, 2e-05, 2),
        (0.5, 1.0, 2),
    ]
    points = job.history(where={"lr": 0.5})
    assert [(row["metric"], row["step"], row["value"]) for row in points] == [
        ("loss", step, step / 2) for step in range(3)
    ] * 2


def test_a_random_search_names_its_best_point():
    job = stoker.submit(
        "echo loss: {x}, {kind}",
        random={"x": "uniform(0,1)", "kind": "choice(a,b)"},
        samples=6,
        metric=["loss=loss: ([^,]{1,40})"],
        minimize="loss",
        ids="a",
    )
    assert job.wait()
    rows = job.results()

    assert {row["kind"] for row in rows} == {"a", "b"}
    assert [row["loss"] for row in job.results(best=1)] == [min(row["x"] for row in rows)]


def test_a_job_can_be_awaited_cancelled_and_retried():
    job = stoker.submit("until [ -e go ]; do sleep 0.05; done; echo '{\"loss\": NaN}' {id}", [{"id": "007"}], ids="a")
    with pytest.raises(TimeoutError):
        job.wait(timeout=0.1)

    job.cancel()
    assert job.wait() is False
    Path("go").touch()
    job.retry(timeout="1h")

    assert job.wait() is True
    (row,) = job.results("loss")
    assert row["id"] == "007"
    assert math.isnan(row["loss"])
    assert stoker.submit(["true"], ids="a", after=job).wait()


def test_mistakes_are_named():
    with pytest.raises(stoker.UsageError, match="there is no job 99"):
        stoker.job(99)
    with pytest.raises(stoker.UsageError, match="no such program"):
        stoker.submit(["no-such-program"], ids="a")
    with pytest.raises(stoker.UsageError, match="lr has no values"):
        stoker.submit("echo {lr}", {"lr": []})


def test_log_does_nothing_outside_a_task_and_takes_numpy_inside(monkeypatch):
    numpy = pytest.importorskip("numpy")
    stoker.log(loss=object())
    monkeypatch.setenv("STOKER_METRICS", "metrics")
    stoker.log({"loss": numpy.float32(0.5)}, step=numpy.int64(3))

    with pytest.raises(TypeError, match="note is of type str"):
        stoker.log(note="text")
    assert Path("metrics").read_text() == '{"loss": 0.5, "step": 3}\n'


def test_a_job_is_steered_extended_and_repeated():
    job = stoker.submit(
        "echo $$ >> pids; until [ -e go ]; do sleep 0.05; done; echo got {n}",
        {"n": range(4)},
        ids="a",
        name="train",
        timeout="1h",
    )
    follower = stoker.submit("echo after {n}", after_each=job, ids="a")

    def tasks(field):
        return [task[field] for task in job.status()["tasks"]]

    until(lambda: Path("pids").exists())
    job.pause(0)
    assert tasks("pause")[0] in ("paused", "stopped")
    job.unpause()
    job.requeue(state="running")
    until(lambda: len(Path("pids").read_text().split()) == 2)
    job.cancel([])
    job.cancel(where={"n": 3})
    job.hold(range(2, 3))
    job.set(timeout=False, retries=2)
    assert job.add({"n": [3, 7, 8]}) == range(4, 6)
    assert tasks("state")[2:] == ["held", "cancelled", "queued", "queued"]
    job.unhold()
    job.retry(3)
    Path("go").touch()

    assert job.wait()
    assert follower.wait()
    assert [match["text"] for match in follower.grep("after [78]")] == ["after 7", "after 8"]
    assert job.grep("absent") == []
    command = job.show()["command"]
    assert "--retries" in command
    assert "--timeout" not in command
    copy = job.rerun(name="again", retries=False, downstream=False)
    assert "--retries" not in copy.show()["command"]
    assert copy.wait()
    assert [row["n"] for row in copy.results()] == [0, 1, 2, 3, 7, 8]
    assert [each.id for each in stoker.jobs(name="ag*", since="1h")] == [copy.id]
