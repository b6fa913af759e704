"""The Python package beside Ray and submitit. The PATH needs `ray`, and a `python` with submitit."""

import shutil
from pathlib import Path

from harness import PROJECT, Scratch, target

# Each program prints its calls a second. Ray's cluster is up beforehand, while Stoker's start is timed.
PROGRAMS = {
    "Stoker": """
import stoker
began = time.perf_counter()
with stoker.Executor(ids=["a", "b"]) as pool:
    pids = list(pool.map(work, range(count)))
""",
    "Ray": """
import ray
ray.init(num_cpus=2, num_gpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
remote = ray.remote(num_gpus=1)(work)
began = time.perf_counter()
pids = ray.get([remote.remote(item) for item in range(count)])
""",
    # Its local executor starts whatever it is given at once, so two threads keep it to two devices.
    "submitit": """
import submitit
from concurrent.futures import ThreadPoolExecutor
executor = submitit.LocalExecutor("submitit")
def call(item):
    job = executor.submit(work, item)
    while not job.done():
        time.sleep(0.005)
    return job.result()
began = time.perf_counter()
pids = list(ThreadPoolExecutor(2).map(call, range(count)))
""",
}
FRAME = """
import os, sys, time
count = int(sys.argv[1])
def work(item):
    {imports}
    return os.getpid()
{program}
assert len(set(pids)) > 0.9 * count, "processes were reused"
print(count / (time.perf_counter() - began))
"""
# Real calls would take half an hour, so a shell script stands in for the task's Python and leaves a ready outcome.
STAND_IN = '#!/bin/sh\nexec cp outcome "$2/$3.outcome"\n'
MEMORY = """
import os, pickle, resource, stoker, sys
from stoker._task import stoker_call
stoker_call.write("outcome", {"attempt": 1}, pickle.dumps("X" * 1000))
sys.executable, count = os.path.abspath("stand-in"), int(sys.argv[1])
with stoker.Executor(ids=["a", "b"], warm=False) as pool:
    assert sum(map(len, pool.map(str.upper, ("x" * 1000 for _ in range(count))))) == 1000 * count
(engine,) = open(f"/proc/self/task/{os.getpid()}/children").read().split()
peak = next(line for line in open(f"/proc/{engine}/status") if line.startswith("VmHWM")).split()[1]
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, int(peak) / 1024)
"""


def installed(scratch: Scratch) -> str:
    return scratch.output(f"STOKER_TEST_PYTHON=$(type -P python) '{PROJECT}/testing/python-env'").strip()


def compare(scratch: Scratch, imports: str, counts: dict[str, int]) -> bool:
    python = installed(scratch)
    # Ray gets a network that has only loopback.
    isolated = "unshare --map-root-user --net bash -c 'ip link set lo up && RAY_USAGE_STATS_ENABLED=0 exec \"$@\"' -"
    interpreters = {"Ray": f"{isolated} {Path(shutil.which('ray') or 'ray').with_name('python')}"}
    rates = {}
    for name, program in PROGRAMS.items():
        (scratch.path / "calls.py").write_text(FRAME.format(imports=imports, program=program))
        rates[name] = float(scratch.output(f"{interpreters.get(name, python)} calls.py {counts[name]}").split()[-1])
        print(f"  {name}: {rates[name]:.2f} calls a second, over {counts[name]}", flush=True)
    ratios = {peer: rates["Stoker"] / rates[peer] for peer in ("Ray", "submitit")}
    return all([target(f"{ratio:.1f}x {peer} (at least 20)", ratio >= 20) for peer, ratio in ratios.items()])  # noqa: C419


def trivial(scratch: Scratch) -> bool:
    """calls of a trivial function on two devices, a fresh process each, one run each"""
    return compare(scratch, "pass", {"Stoker": 2000, "Ray": 40, "submitit": 40})


def with_torch(scratch: Scratch) -> bool:
    """the same with a function that imports PyTorch, which the Python beside `ray` needs too"""
    return compare(scratch, "import torch", {"Stoker": 1000, "Ray": 16, "submitit": 16})


def memory(scratch: Scratch) -> bool:
    """STAND-IN tasks: peak resident size over a map of 100,000 items of 1 kB, beside one of 10,000"""
    (scratch.path / "memory.py").write_text(MEMORY)
    (scratch.path / "stand-in").write_text(STAND_IN)
    (scratch.path / "stand-in").chmod(0o755)
    python = installed(scratch)
    small, large = ([*map(float, scratch.output(f"{python} memory.py {count}").split())] for count in (10**4, 10**5))
    met = [
        target(f"{name}: {after:.0f} MB against {before:.0f} (within 1.2x)", after <= 1.2 * before)
        for name, before, after in zip(("Python", "the engine"), small, large)
    ]
    return all(met)


BENCHMARKS = {"python": trivial, "python-torch": with_torch, "python-memory": memory}
