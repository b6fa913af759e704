"""The largest inputs that Stoker takes, under a cap on memory and processor time."""

import json

from harness import Scratch, target

DATA_MB = 400
CPU_SECONDS = 120
MOST_TASKS = 10_000_000
MOST_BYTES = 2**30


def limits(scratch: Scratch) -> bool:
    """submitting the largest inputs with 400 MB of data and 120 s of processor time; needs 3 GB of disk"""
    inputs = {
        "10 million lines": (f"yes true | head -n {MOST_TASKS}", "input", MOST_TASKS),
        "10 million rows": (f"echo n; seq {MOST_TASKS}", "--params input -- true {n}", MOST_TASKS),
        "a file of 1 GiB": (f'yes "true $(printf %01018d 0)" | head -c {MOST_BYTES}', "input", MOST_BYTES // 1024),
    }
    capped = f"prlimit --data={DATA_MB * 10**6} --cpu={CPU_SECONDS}"
    # What waits for this job is only stored.
    scratch.output("stoker submit -g 0 -- sleep 3600")
    met = True
    try:
        for name, (maker, work, tasks) in inputs.items():
            scratch.output(f"({maker}) >input")
            cost = scratch.cost(f"{capped} stoker submit -g 0 --after 1 {work}")
            stored = json.loads(scratch.output("stoker status --json"))["jobs"][-1]["counts"]["queued"]
            met &= target(
                f"{name}: {stored:,} tasks in {cost.seconds:.0f} s and {cost.peak_mb:.0f} MB", stored == tasks
            )
        return met
    finally:
        scratch.output("stoker cancel 1; stoker wait 1 || true")


BENCHMARKS = {"limits": limits}
