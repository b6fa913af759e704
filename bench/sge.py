"""What a pool gains over a Grid Engine job for each task. It starts a real one-node cell, which takes root."""

import time

from harness import PROJECT, Scratch, target, until

TASKS = 200


def pool(scratch: Scratch) -> bool:
    """200 one-GPU tasks of /bin/true on four fake GPUs, on a Grid Engine with default settings, one run each"""
    cell = scratch.start(f"unshare --net --pid --fork --mount-proc --kill-child '{PROJECT}/testing/sge-up.sh' run sge")
    try:
        until(lambda: (scratch.path / "sge/settings.sh").exists())
        (scratch.path / "true.txt").write_text("/bin/true\n" * TASKS)
        inside = f"source sge/settings.sh; nsenter --net=/proc/{cell.pid}/ns/net"

        began = time.perf_counter()
        scratch.output(f"{inside} stoker run --pool sge --max-agents 4 --qsub '-l gpu=1' true.txt")
        pooled = time.perf_counter() - began
        until(lambda: not scratch.output(f"{inside} qstat"))

        began = time.perf_counter()
        scratch.output(f"for _ in {{1..{TASKS}}}; do {inside} qsub -l gpu=1 -j y -o /dev/null -b y /bin/true; done")
        while scratch.output(f"{inside} qstat"):
            time.sleep(1)
        jobs = time.perf_counter() - began
    finally:
        cell.kill()
        cell.wait()
    print(f"  a job each: {jobs:.1f} s; stoker: {pooled:.1f} s")
    return target(f"{jobs / pooled:.1f}x sooner (at least 10)", jobs >= 10 * pooled)


BENCHMARKS = {"sge": pool}
