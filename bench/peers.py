"""Other job runners, each given a file of commands and four slots, with a socket and state of its own."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from harness import Scratch, until

SLOTS = 4

Runner = Callable[[Scratch, str], float]
"""Runs a file of commands, and returns the seconds from the first submission until the last task has ended."""


def require(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            raise SystemExit(f"this benchmark needs {program} on the PATH")


def fresh(scratch: Scratch) -> Path:
    return Path(tempfile.mkdtemp(dir=scratch.path))


def stoker_line(scratch: Scratch, arguments: str, devices: int = SLOTS) -> str:
    """A run in a home that does not exist yet."""
    ids = ",".join(f"d{number}" for number in range(devices))
    return f"STOKER_HOME={fresh(scratch)}/home stoker run --ids {ids} {arguments}"


def stoker(scratch: Scratch, file: str) -> float:
    return scratch.cost(stoker_line(scratch, file)).seconds


def xargs_line(file: str) -> str:
    return rf"xargs -a {file} -d '\n' -P{SLOTS} -n1 sh -c"


def xargs(scratch: Scratch, file: str) -> float:
    return scratch.cost(xargs_line(file)).seconds


def parallel(scratch: Scratch, file: str) -> float:
    """With the shell that xargs has, which starts faster than bash."""
    log = fresh(scratch) / "joblog"
    return scratch.cost(f"PARALLEL_SHELL=/bin/sh parallel -j{SLOTS} --joblog {log} -a {file}").seconds


def task_spooler(scratch: Scratch, file: str) -> float:
    """One tsp for each line, which it runs without a shell. The server is up beforehand."""
    state = fresh(scratch)
    private = f"export TS_SOCKET={state}/socket TMPDIR={state}; "
    scratch.output(f"{private} tsp -S {SLOTS}")
    try:
        began = time.perf_counter()
        scratch.output(f"{private} xargs -a {file} -L1 tsp >/dev/null && tsp -w")
        until(lambda: " running " not in scratch.output(f"{private} tsp -l"))
        seconds = time.perf_counter() - began
    finally:
        scratch.output(f"{private} tsp -K")
    expect(len(list(state.glob("ts-out.*"))), scratch, file)
    return seconds


@contextmanager
def pueue_client(scratch: Scratch) -> Iterator[str]:
    """The command that talks to a new daemon."""
    state = fresh(scratch)
    shared = {"pueue_directory": str(state), "runtime_directory": str(state), "unix_socket_path": f"{state}/socket"}
    (state / "pueue.yml").write_text(json.dumps({"shared": shared}))
    daemon = scratch.start(f"pueued --config {state}/pueue.yml")
    try:
        until((state / "socket").exists)
        yield f"pueue --config {state}/pueue.yml"
    finally:
        daemon.terminate()
        daemon.wait()


def pueue(scratch: Scratch, file: str) -> float:
    """One `pueue add` for each line. The daemon is up beforehand."""
    with pueue_client(scratch) as client:
        scratch.output(f"{client} parallel {SLOTS}")
        began = time.time()
        scratch.output(rf"xargs -a {file} -d '\n' -n1 {client} add -- && {client} wait --quiet")
        tasks = json.loads(scratch.output(f"{client} status --json"))["tasks"].values()
    endings = [task["status"]["Done"] for task in tasks]
    expect(sum(ending["result"] == "Success" for ending in endings), scratch, file)
    # `pueue wait` looks only every two seconds, so the end is the one that the daemon recorded.
    return max(datetime.fromisoformat(ending["end"]).timestamp() for ending in endings) - began


def expect(ran: int, scratch: Scratch, file: str) -> None:
    lines = len((scratch.path / file).read_text().splitlines())
    if ran != lines:
        raise SystemExit(f"a peer ran {ran} of {lines} tasks")
