"""What the background queue costs."""

import json
import sqlite3
import statistics
import time
from datetime import datetime
from pathlib import Path

from harness import Scratch, target, until

LINES = 1_000_000


def bare_insert(lines: Path, database: Path) -> float:
    began = time.perf_counter()
    connection = sqlite3.connect(database)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("CREATE TABLE tasks (id INTEGER PRIMARY KEY, command TEXT)")
    with connection, lines.open() as file:
        connection.executemany("INSERT INTO tasks (command) VALUES (?)", ((line,) for line in file))
    connection.close()
    return time.perf_counter() - began


def million(scratch: Scratch) -> bool:
    """submitting a million lines, then submit and status with them queued"""
    lines = scratch.path / "million.txt"
    with lines.open("w") as file:
        file.writelines(f"python train.py --config configs/large.yaml --seed {n}\n" for n in range(LINES))
    for home in ("full", "empty"):
        # A task that holds the only device keeps everything else queued.
        scratch.output(f"export STOKER_HOME={home}; stoker agent start --ids {home}; stoker submit -- sleep 600")
    try:
        bare = statistics.median(bare_insert(lines, scratch.path / f"bare-{n}.db") for n in range(3))
        cost = scratch.cost("STOKER_HOME=full stoker submit million.txt")
        print(f"  submit: {cost.seconds:.2f} s; bare insert in one transaction: {bare:.2f} s")
        met = target(f"{cost.seconds / bare:.2f}x the bare insert (under 4)", cost.seconds < 4 * bare)
        met &= target(f"{cost.peak_mb:.0f} MB (under 300)", cost.peak_mb < 300)
        for verb in ("submit -- true", "status", "status 2"):
            times = scratch.medians(
                {f"{verb}, {home}": f"STOKER_HOME={home} stoker {verb}" for home in ("full", "empty")}, 7
            )
            ratio = times[f"{verb}, full"] / times[f"{verb}, empty"]
            met &= target(f"{verb}: {ratio:.2f}x its time on an empty queue (under 2)", ratio < 2)
        return met
    finally:
        for home in ("full", "empty"):
            scratch.output(f"export STOKER_HOME={home}; stoker agent stop; stoker cancel 1")


def latency(scratch: Scratch) -> bool:
    """from the start of a submission's transaction until its task reads the clock, 20 times on an idle agent"""
    scratch.output("stoker agent start --ids a && stoker wait $(stoker submit -- true)")
    delays = []
    for _ in range(20):
        job = scratch.output("stoker submit -- date +%s.%N").strip()
        log = scratch.path / f"home/logs/{job}/0/0.1.log"
        until(lambda: log.exists() and log.read_text())
        submitted = json.loads(scratch.output(f"stoker status {job} --json"))["submitted_at"]
        delays.append(1000 * (float(log.read_text()) - datetime.fromisoformat(submitted).timestamp()))
    median = statistics.median(delays)
    return target(f"median {median:.0f} ms, worst {max(delays):.0f} ms (within 50)", median <= 50)


BENCHMARKS = {"million": million, "latency": latency}
