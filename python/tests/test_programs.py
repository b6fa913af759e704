"""Whole programs: how they end, and what becomes of their engine."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROJECT, is_alive, until

PRELUDE = """
import os, signal, sys, stoker

def linger(_=None):
    with open("pids", "a") as pids:
        print(os.getpid(), file=pids)
    signal.pause()
"""


def engine_of(box):
    (pid,) = (pid for pid in box.processes() if b"python-bridge" in Path(f"/proc/{pid}/cmdline").read_bytes())
    return pid


@pytest.mark.parametrize(
    "body",
    [
        "with stoker.Executor(ids='a,b') as pool: [pool.submit(linger) for _ in range(5)]",
        "with stoker.Executor(ids='a,b') as pool: list(pool.map(linger, range(5)))",
        "pool = stoker.Executor(ids='a,b'); [pool.submit(linger) for _ in range(5)][0].result()",
    ],
)
def test_ctrl_c_leaves_nothing_behind(box, body):
    program = box.start(PRELUDE + body, start_new_session=True)
    pids = box.await_pids(2)

    os.killpg(program.pid, signal.SIGINT)

    assert "KeyboardInterrupt" in program.communicate()[1]
    assert not any(map(is_alive, pids))
    assert json.loads(box.stoker("status", "1", "--json"))["counts"]["cancelled"] == 5
    assert not list(box.root.glob("home/python/*"))
    until(lambda: not box.processes())


def test_a_program_that_ends_waits_for_its_calls(box):
    box.run("import pathlib, stoker; stoker.Executor(ids='a').submit(pathlib.Path('done').touch)")

    assert Path("done").exists()


def test_when_the_program_is_killed_the_engine_says_so_and_ends_its_calls(box):
    program = box.start(
        PRELUDE
        + """
future = stoker.Executor(ids='a').submit(linger)
if os.fork() == 0:
    os.close(1); os.close(2); signal.pause()
open("forked", "w").close()
future.result()
"""
    )
    (task,) = box.await_pids(1)
    until(Path("forked").exists)
    engine = engine_of(box)
    assert f"pid={engine}," not in subprocess.run(["ss", "-Hlnptu"], capture_output=True, text=True).stdout

    program.kill()

    assert "the Python program has gone" in program.communicate()[1]
    assert not is_alive(task)
    assert not list(box.root.glob("home/python/*"))


def test_when_the_engine_is_killed_the_program_is_told_and_can_go_on(box):
    program = box.start(
        PRELUDE
        + """
with stoker.Executor(ids='a,b') as pool:
    print(repr(pool.submit(linger).exception()))
    print(pool.submit(abs, -3).result())
"""
    )
    box.await_pids(1)

    os.kill(engine_of(box), signal.SIGKILL)

    error, result = program.communicate()[0].splitlines()
    assert "engine has died" in error
    assert "`stoker cancel 1`" in error
    assert result == "3"


def test_each_call_sees_only_its_gpu_and_fast_packs_them(box, stand_in_gpus):
    run = box.run("""
        import os, stoker, subprocess, time

        def train(_):
            open(f"began-{os.environ['STOKER_TASK']}", "w").close()
            while len([name for name in os.listdir() if name.startswith("began")]) < 8:
                time.sleep(0.02)
            return os.environ["CUDA_VISIBLE_DEVICES"]

        print([gpu["state"] for gpu in stoker.gpus()])
        with stoker.Executor(gpus_per_task=0.25) as pool:
            print(*sorted(pool.map(train, range(8))))
        with stoker.Executor(fast=True) as pool:
            print(list(pool.map(abs, [-1, -2])))
    """)

    assert run.stdout.splitlines() == ["['free', 'free']", "0 0 0 0 1 1 1 1", "[1, 2]"]
    assert "--fast: using --warm, --mps, --vram auto" in run.stderr


def test_a_lease_holds_gpus_for_this_process_and_calls_get_the_others(box, stand_in_gpus):
    run = box.run("""
        import os, stoker

        def states():
            return [gpu["state"] for gpu in stoker.gpus()]

        with stoker.lease(gpus=[1]) as held, stoker.Executor() as pool:
            print(held.gpus, os.environ["CUDA_VISIBLE_DEVICES"], states())
            print(pool.submit(os.getenv, "CUDA_VISIBLE_DEVICES").result())
            cuda = open("nvidia-uvm", "w")
        print(os.environ.get("CUDA_VISIBLE_DEVICES"))
        with stoker.lease() as again:
            print(again.gpus)
        try:
            with stoker.lease(gpus=[0]):
                pass
        except stoker.StokerError as error:
            print(str(error).split(".")[0])
        print("held" in states())
    """)

    assert run.stdout.splitlines() == [
        "['1'] 1 ['free', 'held']",
        "0",
        "None",
        "['1']",
        "CUDA has started in this process and would not notice the lease",
        "False",
    ]


def test_a_task_with_another_python_says_so(box):
    oldest = os.environ.get("STOKER_TEST_OLDEST_PYTHON") or pytest.skip("STOKER_TEST_OLDEST_PYTHON is not set")

    run = box.run(f"""
        import stoker, sys
        sys.executable = {oldest!r}
        print(stoker.Executor(ids="a").submit(lambda: 1).exception())
    """)

    assert "is cpython 3.9; both need the same version of Python" in run.stdout


def test_the_readmes_example_runs(box):
    example = (PROJECT / "README.md").read_text().split("```python\n")[1].split("```")[0]

    assert json.loads(box.run(example).stdout) == pytest.approx([0.0081, 0, 0.000081])


def test_a_function_typed_at_a_prompt_runs_and_its_open_files_are_flushed():
    typed = """
import ctypes, stoker
class Note:
    text = "kept"

def leave_open():
    import builtins
    builtins.file = open("python.txt", "w"); builtins.file.write(Note.text)
    ctypes.CDLL(None).printf(b"from C")
    return Note()

print(type(stoker.Executor(ids="a").submit(leave_open).result()) is Note)
print(stoker.job("last").log())
"""

    run = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True)

    assert run.stdout == "True\nfrom C\n", run.stderr
    assert Path("python.txt").read_text() == "kept"


def test_the_files_of_a_killed_program_are_removed_by_the_next_one_and_a_living_ones_are_kept(box):
    killed = box.start(PRELUDE + "stoker.Executor(ids='a').submit(linger).result()", name="killed.py")
    box.await_pids(1)
    engine = engine_of(box)
    (left,) = box.root.glob("home/python/*")
    box.run("import stoker; stoker.Executor(ids='b').submit(abs, 1).result()")
    assert left.exists()

    killed.send_signal(signal.SIGSTOP)
    os.kill(engine, signal.SIGKILL)
    killed.kill()
    killed.communicate()
    box.run("import stoker; stoker.Executor(ids='b').submit(abs, 1).result()")

    assert not left.exists()
