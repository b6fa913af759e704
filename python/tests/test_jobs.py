import math
import pickle
import sys
from pathlib import Path

import pytest
import stoker

TRAIN = """
import stoker, sys
for step in range(3):
    stoker.log(step=step, loss=float(sys.argv[1]) * step, note='a "b", c')
print("acc: 0.5", sys.argv[2])
"""


def test_a_sweep_is_found_from_another_process_and_its_rows_suit_pandas(box):
    pandas = pytest.importorskip("pandas")
    Path("train.py").write_text(TRAIN)
    params = {"lr": [1e-05, 0.5], "time": ["a, b", "$(false) 1..3"]}
    job = stoker.submit([sys.executable, "train.py", "{lr}", "{time}"], params, ids=["a", "b"], name="sweep")

    found = box.run("import stoker; job = stoker.job('sweep'); print(job.id, job.wait())")
    table = pandas.DataFrame(pickle.loads(pickle.dumps(job)).results("loss", "step", "note", acc=r"acc: (\S+)"))

    assert found.stdout == "1 True\n"
    assert list(table.columns[:7]) == ["task", "lr", "time", "loss", "step", "note", "acc"]
    assert list(table.lr) == [1e-05, 1e-05, 0.5, 0.5]
    assert list(table.time) == ["a, b", "$(false) 1..3"] * 2
    assert list(table.loss) == [2e-05, 2e-05, 1.0, 1.0]
    assert set(table.acc) == {0.5}
    assert set(table.note) == {'a "b", c'}
    assert set(table.state) == {"succeeded"}
    assert (table.stoker_time > 0).all()
    assert job.log(1).endswith("acc: 0.5 $(false) 1..3\n")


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


def test_log_does_nothing_outside_a_task_and_takes_numpy_inside(capfd, monkeypatch):
    numpy = pytest.importorskip("numpy")
    stoker.log(loss=object())
    monkeypatch.setenv("STOKER_TASK", "0")
    stoker.log(loss=numpy.float32(0.5), step=numpy.int64(3))

    assert capfd.readouterr().out == '{"loss": 0.5, "step": 3}\n'
