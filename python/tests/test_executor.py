import asyncio
import concurrent.futures
import json
import os
import pickle
import signal
import threading
from datetime import timedelta
from pathlib import Path

import calls
import pytest
import stoker
from conftest import is_alive, until


@pytest.fixture
def pool():
    executor = stoker.Executor(ids=["a", "b"])
    yield executor
    executor.__exit__(KeyboardInterrupt, KeyboardInterrupt(), None)


def jobs(box):
    return json.loads(box.stoker("status", "--json"))["jobs"]


def test_calls_are_ordinary_tasks_and_a_map_is_one_job(box, pool):
    offset = 10

    def place(label):
        print("said", label)
        return os.getpid(), os.environ["STOKER_GPUS"], os.getcwd()

    futures = [pool.submit(place, label=label) for label in "xyz"]
    sums = pool.map(lambda a, b: a + b + offset, range(5), [100] * 9)

    assert list(sums) == [110, 111, 112, 113, 114]
    assert list(pool.map(abs, [])) == []
    assert not concurrent.futures.wait(futures).not_done
    pids, devices, directories = zip(*(future.result() for future in futures))
    assert len({*pids, os.getpid()}) == 4
    assert set(devices) <= {"a", "b"}
    assert set(directories) == {os.getcwd()}
    pool.shutdown()
    assert [(job["name"], job["counts"]["succeeded"]) for job in jobs(box)] == [("place", 3), ("<lambda>", 5)]
    assert box.stoker("logs", futures[1].task) == "said y\n"
    with pytest.raises(RuntimeError, match="after shutdown"):
        pool.submit(abs, 1)


def test_futures_work_with_asyncio_and_callbacks_may_submit(pool):
    async def twice():
        return await asyncio.get_running_loop().run_in_executor(pool, divmod, 7, 2)

    chained = concurrent.futures.Future()
    pool.submit(abs, -4).add_done_callback(lambda done: chained.set_result(pool.submit(pow, done.result(), 2)))

    assert asyncio.run(twice()) == (3, 1)
    assert chained.result().result() == 16


def test_a_call_has_the_directory_and_variables_of_the_moment(pool, monkeypatch):
    def look():
        return os.getcwd(), os.environ.get("COLOUR")

    first = pool.submit(look)
    before = os.getcwd()
    odd = Path(os.fsdecode(b"it's {gpu} \xff"))
    odd.mkdir()
    monkeypatch.chdir(odd)
    monkeypatch.setenv("COLOUR", "gr\udcfcn")

    assert pool.submit(look).result() == (os.getcwd(), "gr\udcfcn")
    assert first.result() == (before, None)


def test_an_exception_comes_back_with_its_type_and_traceback(pool):
    class DivergedError(Exception):
        pass

    def train(step):
        if step == 1:
            raise DivergedError(step)
        return step

    results = pool.map(train, range(3))

    assert next(results) == 0
    with pytest.raises(DivergedError) as caught:
        next(results)
    assert caught.value.args == (1,)
    assert "raise DivergedError(step)" in str(caught.value.__cause__)
    assert "stoker_call" not in str(caught.value.__cause__)


def test_an_ending_without_an_exception_is_a_task_error_with_the_log(pool):
    def end(how):
        print("last words", flush=True)
        how()

    class AwkwardError(Exception):
        def __init__(self, one, two):
            super().__init__(f"{one} and {two}")

    def awkward():
        raise AwkwardError(1, 2)

    def raise_then_die():
        if os.environ["STOKER_ATTEMPT"] == "1":
            raise KeyError("stale")
        os.kill(os.getpid(), signal.SIGKILL)

    futures = {
        "137": pool.options(retries=1, retry_delay=0).submit(end, raise_then_die),
        "before its function returned": pool.submit(end, lambda: os._exit(0)),
        "SystemExit: 0": pool.submit(end, lambda: exit(0)),
        "AwkwardError: 1 and 2": pool.submit(end, awkward),
        "timed out": pool.options(timeout=timedelta(seconds=1), grace=0).submit(signal.pause),
    }

    for words, future in futures.items():
        assert isinstance(future.exception(), stoker.TaskError)
        assert words in str(future.exception())
    assert futures["137"].exception().log == "last words"
    assert "last words" in str(futures["137"].exception())
    assert futures["timed out"].exception().state == "timed_out"


def test_a_retry_replaces_the_exception_by_the_result(pool):
    assert pool.options(retries=1, retry_delay=0).submit(calls.fail_once, 5).result() == 5


def test_running_and_waiting_calls_can_be_cancelled(box, pool):
    single = pool.options(max_workers=1)
    running, waiting, last = (single.submit(calls.wait_for, gate, gate) for gate in ("never", "never", "go"))
    (pid,) = box.await_pids(1)
    until(running.running)

    assert waiting.cancel()
    assert running.cancel()
    assert concurrent.futures.wait([running, waiting]).done == {running, waiting}
    Path("go").touch()

    assert last.result() == "go"
    assert not last.cancel()
    assert not is_alive(pid)
    assert [task["state"] for task in stoker.job(1).status()["tasks"]] == ["cancelled", "cancelled", "succeeded"]


def test_a_cancel_from_the_command_line_reaches_the_futures_and_later_calls_still_run(box, pool):
    futures = [pool.submit(calls.wait_for, "never") for _ in range(3)]
    box.await_pids(2)

    box.stoker("cancel", "1")

    assert all("cancelled" in str(future.exception()) for future in futures)
    until(lambda: pool.submit(abs, -1).exception() is None)


def test_a_map_that_times_out_or_is_dropped_ends_its_tasks(box, pool):
    results = pool.map(calls.wait_for, ["never"] * 5, timeout=0)
    pids = box.await_pids(2)

    with pytest.raises(concurrent.futures.TimeoutError):
        next(results)
    pool.shutdown()

    assert not any(map(is_alive, pids))


def test_shutdown_can_cancel_what_waits_and_keep_what_runs(box, pool):
    futures = [pool.submit(calls.wait_for, "go", index) for index in range(4)]
    until(lambda: futures[0].running() and futures[1].running())

    pool.shutdown(wait=False, cancel_futures=True)
    Path("go").touch()

    assert [future.result() for future in futures[:2]] == [0, 1]
    assert all(future.cancelled() for future in futures[2:])


def test_a_large_argument_is_stored_once_and_arguments_keep_their_ties(box, pool):
    numpy = pytest.importorskip("numpy")
    table = [str(number) for number in range(100_000)]
    array = numpy.arange(200_000)

    def use(config, rows, holder):
        calls.wait_for("go")
        config["array"][0] = 7
        return holder[0] is rows, int(config["array"][:3].sum())

    configs = [{"array": array, **{str(key): [] for key in range(count)}} for count in range(10)]
    futures = [pool.submit(use, config, table, [table]) for config in configs]
    stored = sum(file.stat().st_size for file in box.root.glob("home/python/*/*"))
    Path("go").touch()

    assert stored < 1.2 * len(pickle.dumps((table, array)))
    assert {future.result() for future in futures} == {(True, 10)}
    pool.shutdown()
    assert not list(box.root.glob("home/python/*"))


def test_what_cannot_be_pickled_is_named(pool):
    with pytest.raises(pickle.PicklingError, match="the argument guard, of type lock"):
        pool.submit(dict, guard=threading.Lock())
    with pytest.raises(pickle.PicklingError, match="the result, of type generator"):
        pool.submit(lambda: (each for each in "ab")).result()
    assert pool.submit(abs, -2).result() == 2


@pytest.mark.parametrize("spoil", ["chmod 666 $1", "mv $1 elsewhere; ln -s $PWD/elsewhere $1", "chown 65534 $1"])
def test_a_result_that_another_could_have_written_is_not_unpickled(box, pool, spoil):
    if "chown" in spoil and os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    results = pool.map(abs, [-1])
    pool.shutdown()
    (outcome,) = box.root.glob("home/python/*/0.outcome")
    assert os.system(f"set -- {outcome}; {spoil}") == 0

    with pytest.raises(stoker.TaskError, match="left a result that is not read"):
        next(results)


def test_wrong_options_are_refused_at_once():
    for options, cause in [({"vrma": "2G"}, "--vram"), ({"retries": -1}, "--retries"), ({"chunks": 3}, "commands")]:
        with pytest.raises(stoker.UsageError, match=cause):
            stoker.Executor(**options)
    with stoker.Executor(ids=["a"], gpus_per_task=2) as pool, pytest.raises(ValueError, match="needs 2 devices"):
        pool.submit(abs, 1)


def test_calls_run_through_a_shared_directory(box):
    with stoker.Executor(ids=["a", "b"], shared="common") as pool:
        assert list(pool.map(abs, [-1, -2, -3])) == [1, 2, 3]
        assert isinstance(pool.submit(divmod, 1, 0).exception(), ZeroDivisionError)
    assert len(list(Path("common").glob("job-*/stoker.json"))) == 2


def test_calls_are_forked_warm_with_pytorch_imported(pool):
    pytest.importorskip("torch")

    def draw(_):
        import torch

        return id(torch.nn.Linear), torch.rand(1).item()

    addresses, numbers = zip(*pool.map(draw, range(8)))

    # Each new interpreter has addresses of its own.
    assert len(set(addresses)) <= 2
    assert len(set(numbers)) == 8
