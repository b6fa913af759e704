"""What jobs cost while they wait."""

import json
import os
import signal
import time
from pathlib import Path

from harness import Scratch, target, until
from web import served

SIZES = {"few": 5, "many": 5000}
WATCH_SECONDS = 20
TASKS = 2000


def fill(scratch: Scratch, home: str, jobs: int) -> None:
    """Through the web API, since a command for each job would take half an hour."""
    with served(scratch, home) as client:
        for number in range(jobs):
            body = json.dumps({"command": "true", "ids": "a,b,c,d", "timeout": f"{1000 + number}s"})
            client.connection.request("POST", "/api/jobs", body, client.headers)
            response = client.connection.getresponse()
            answer = response.read()
            if response.status >= 300:
                raise SystemExit(f"cannot submit: {response.status} {answer!r}")


def processor_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def waiting(scratch: Scratch) -> bool:
    """an agent with 5,000 waiting jobs that all have another --timeout, beside one with 5"""
    scratch.output("stoker submit --ids a,b,c,d -g 4 -- sleep 3600")
    try:
        until(lambda: "running" in scratch.output("stoker status 1"))
        pids = {}
        for home, jobs in SIZES.items():
            scratch.output(f"STOKER_HOME={home} stoker agent start")
            pids[home] = json.loads(scratch.output(f"STOKER_HOME={home} stoker agent status --json"))["pid"]
            # Otherwise it would read all jobs again after each submission.
            os.kill(pids[home], signal.SIGSTOP)
            try:
                fill(scratch, home, jobs)
            finally:
                os.kill(pids[home], signal.SIGCONT)
        # Lets the JVMs finish compiling.
        time.sleep(WATCH_SECONDS)
        before = {home: processor_seconds(pid) for home, pid in pids.items()}
        time.sleep(WATCH_SECONDS)
        idle = {home: (processor_seconds(pid) - before[home]) / WATCH_SECONDS for home, pid in pids.items()}
        ratio = idle["many"] / idle["few"]
        met = target(
            f"waiting: {idle['many']:.2%} of a core against {idle['few']:.2%}, {ratio:.2f}x (under 1.5)", ratio < 1.5
        )
        busy = dict.fromkeys(pids, float("inf"))
        for _ in range(3):
            for home, pid in pids.items():
                began = processor_seconds(pid)
                scratch.output(
                    f"export STOKER_HOME={home}; stoker wait $(stoker submit --ids {home} --chunks {TASKS} -- true)"
                )
                busy[home] = min(busy[home], 1000 * (processor_seconds(pid) - began) / TASKS)
        for home, jobs in SIZES.items():
            if scratch.output(f"STOKER_HOME={home} stoker status --all").count("queued") < jobs:
                raise SystemExit("the jobs have not waited")
        ratio = busy["many"] / busy["few"]
        return met & target(
            f"for each task of another job: {busy['many']:.2f} ms against {busy['few']:.2f}, {ratio:.2f}x (under 1.5)",
            ratio < 1.5,
        )
    finally:
        for home in SIZES:
            scratch.output(f"STOKER_HOME={home} stoker agent stop")
        scratch.output("stoker cancel 1")


BENCHMARKS = {"waiting": waiting}
