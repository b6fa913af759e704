"""What a shared directory costs, and what the OctoRun drop-in gains."""

import json
import re
import shutil

from harness import Scratch, target, until

TIMED = 1000


def claim_cost(scratch: Scratch, chunks: int) -> tuple[float, float]:
    """Seconds and file-system calls per task, for the last 1,000 chunks of a job whose others are done."""
    results = []
    for traced in (False, True):
        name = f"job-{chunks}-{traced}"
        run = f"stoker run --shared {name} --ids a,b,c,d --chunks {chunks} -- /bin/true {{chunk}}"
        # A first runner writes the manifest and is held up by a reservation; the rest is filled in as done.
        scratch.output("stoker reserve --ids a,b,c,d")
        first = scratch.start(run)
        until((scratch.path / name / "machines").exists)
        first.kill()
        first.wait()
        scratch.output("stoker release")
        for index in range(chunks - TIMED):
            folder = scratch.path / name / f"tasks/{index // 256}"
            folder.mkdir(parents=True, exist_ok=True)
            for suffix in ("1", "2", "done"):
                (folder / f"{index}.{suffix}").touch()
        scratch.output("sync")
        scratch.cost(f"strace -f -y -qq -o trace -e trace=%file,%desc {run}" if traced else run)
        results.append(calls_per_task(scratch, name) if traced else seconds_per_task(scratch, name, chunks))
    return results[0], results[1]


def seconds_per_task(scratch: Scratch, name: str, chunks: int) -> float:
    claims = [scratch.path / name / f"tasks/{index // 256}/{index}.1" for index in range(chunks - TIMED, chunks)]
    starts = [json.loads(claim.read_text())["started_at"] for claim in claims]
    return (max(starts) - min(starts)) / 1000 / (TIMED - 1)


def calls_per_task(scratch: Scratch, name: str) -> float:
    """Calls on the claims and results from the first claim to the last, without the scans at the start and the end."""
    calls = [line for line in (scratch.path / "trace").open() if f"/{name}/tasks" in line and "resumed>" not in line]
    links = [position for position, line in enumerate(calls) if re.search(r" link(at)?\(", line)]
    return (links[-1] - links[0]) / TIMED


def claims(scratch: Scratch) -> bool:
    """the last 1,000 chunks of /bin/true in a shared directory of 1,000 and of 100,000, on a local disk"""
    if not shutil.which("strace"):
        raise SystemExit("this benchmark needs strace")
    small, large = claim_cost(scratch, 1000), claim_cost(scratch, 100_000)
    print(f"  per task: {small[0] * 1000:.2f} and {large[0] * 1000:.2f} ms; {small[1]:.1f} and {large[1]:.1f} calls")
    time, calls = large[0] / small[0], large[1] / small[1]
    return target(f"{time:.2f}x the time and {calls:.2f}x the calls (under 1.5)", max(time, calls) < 1.5)


def octorun(scratch: Scratch) -> bool:
    """8 ten-second chunks on 4 GPUs with OctoRun's default config, as a share of the whole command's time"""
    (scratch.path / "worker.py").write_text("import time\ntime.sleep(10)\n")
    config = {"script_path": "worker.py", "gpus": [0, 1, 2, 3], "total_chunks": 8}
    (scratch.path / "config.json").write_text(json.dumps(config))
    # A GPU is busy from the start of the worker's interpreter until its end.
    chunk = scratch.cost("python worker.py" if shutil.which("python") else "python3 worker.py").seconds
    whole = scratch.cost("stoker octorun run").seconds
    print(f"  a chunk by itself: {chunk:.2f} s; the whole command: {whole:.2f} s")
    busy = 8 * chunk / (4 * whole)
    return target(f"{busy:.1%} busy (over 95%)", busy > 0.95)


BENCHMARKS = {"claims": claims, "octorun": octorun}
