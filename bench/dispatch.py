"""What a foreground run costs."""

import os
import shutil
import time
from pathlib import Path

from harness import Scratch, target, until

TASKS = 4000


def write_tasks(scratch: Scratch) -> str:
    """Returns the command that runs them."""
    (scratch.path / "true.txt").write_text("/bin/true\n" * TASKS)
    return "stoker run --ids a,b,c,d true.txt"


def rate(scratch: Scratch) -> bool:
    """4,000 lines of /bin/true on four slots, whole command, median of 3"""
    if not shutil.which("parallel"):
        raise SystemExit("this benchmark needs GNU parallel")
    times = scratch.medians(
        {
            "stoker": write_tasks(scratch),
            "parallel": "parallel -j4 --joblog joblog -a true.txt",
            "xargs": r"xargs -a true.txt -d '\n' -P4 -n1 sh -c",
        },
        rounds=3,
    )
    print(f"  {times['xargs'] / times['stoker']:.2f}x the speed of xargs, which records nothing")
    ratio = times["parallel"] / times["stoker"]
    return target(f"{ratio:.2f}x the speed of parallel (at least 2)", ratio >= 2)


def memory(scratch: Scratch) -> bool:
    """peak resident size with 4,000 tasks, and with --print of four logs of 512 MiB"""
    many = scratch.cost(write_tasks(scratch)).peak_mb
    large = scratch.cost("stoker run --ids a,b,c,d --print --chunks 4 -c 'yes {chunk} | head -c 512M'").peak_mb
    return target(f"{many:.0f} MB and {large:.0f} MB (under 200)", max(many, large) < 200)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def idle(scratch: Scratch) -> bool:
    """the agent's CPU use over 20 s while four tasks sleep and four wait"""
    run = scratch.start("stoker run --ids a,b,c,d --chunks 8 -c 'touch started-{chunk}; sleep 600'")
    try:
        until(lambda: len(list(scratch.path.glob("started-*"))) == 4)
        time.sleep(5)
        before = cpu_seconds(run.pid)
        time.sleep(20)
        percent = (cpu_seconds(run.pid) - before) / 20 * 100
    finally:
        run.terminate()
        run.wait()
    return target(f"{percent:.2f}% of one core (under 1)", percent < 1)


BENCHMARKS = {"dispatch": rate, "memory": memory, "idle": idle}
