"""Stoker beside other runners, beside its own plain jar, and at ten times the usual size."""

import os
import statistics
from pathlib import Path
from typing import NamedTuple

import peers
from harness import PACKAGE, PROJECT, Scratch, target

USUAL = 10_000


class Entry(NamedTuple):
    name: str
    runner: peers.Runner
    tasks: int
    rounds: int


def write_lines(scratch: Scratch, line: str, count: int) -> str:
    name = f"{count}.txt"
    (scratch.path / name).write_text(f"{line}\n" * count)
    return name


def race(scratch: Scratch, line: str, entries: list[Entry]) -> dict[str, float]:
    """Median tasks per second. The runners take turns, so that a change in the machine's load touches them all."""
    peers.require("parallel", "tsp", "pueue", "pueued")
    times: dict[Entry, list[float]] = {entry: [] for entry in entries}
    for turn in range(max(entry.rounds for entry in entries)):
        for entry in entries:
            if turn < entry.rounds:
                times[entry].append(entry.runner(scratch, write_lines(scratch, line, entry.tasks)))
    rates = {entry.name: entry.tasks / statistics.median(seconds) for entry, seconds in times.items()}
    for entry, seconds in times.items():
        each = ", ".join(f"{value:.2f}" for value in seconds)
        print(f"  {entry.name}: {rates[entry.name]:.2f} tasks/s ({entry.tasks:,} tasks in {each} s)")
    return rates


def instant(scratch: Scratch) -> bool:
    """lines of /bin/true on four slots, whole command"""
    rates = race(
        scratch,
        "/bin/true",
        [
            Entry("stoker", peers.stoker, USUAL, 5),
            Entry("xargs", peers.xargs, USUAL, 5),
            Entry("GNU parallel", peers.parallel, 2000, 1),
            Entry("task-spooler", peers.task_spooler, 2000, 1),
            Entry("pueue", peers.pueue, 100, 1),
        ],
    )
    ratio = rates["stoker"] / rates["xargs"]
    return target(f"{ratio:.2f}x the speed of xargs, which records nothing (at least 1)", ratio >= 1)


def short(scratch: Scratch) -> bool:
    """lines of sleep 0.25 on four slots, whole command; 16 tasks/s would leave no slot idle"""
    rates = race(
        scratch,
        "sleep 0.25",
        [
            Entry("stoker", peers.stoker, 320, 3),
            Entry("xargs", peers.xargs, 320, 3),
            Entry("GNU parallel", peers.parallel, 320, 1),
            Entry("task-spooler", peers.task_spooler, 80, 1),
            Entry("pueue", peers.pueue, 80, 1),
        ],
    )
    extra = rates["xargs"] / rates["stoker"] - 1
    return target(f"{extra:.1%} more time than xargs (within 3%)", extra <= 0.03)


def cpu_split(scratch: Scratch, line: str) -> tuple[float, float]:
    """CPU seconds of a command's own process, and of all that it started."""
    process = scratch.start(line)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    if process.wait():
        raise SystemExit(f"exit {process.returncode}: {line}")
    user, system, children_user, children_system = (int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15])
    return user + system, children_user + children_system


def cpu(scratch: Scratch) -> bool:
    """where the CPU time of 10,000 lines of /bin/true goes, for each task; no target"""
    file = write_lines(scratch, "/bin/true", USUAL)
    for line, own, others in (
        (peers.stoker_line(scratch, file), "the agent", "keepers and tasks"),
        (peers.xargs_line(file), "xargs", "shells and tasks"),
    ):
        first, second = (seconds / USUAL * 1e6 for seconds in cpu_split(scratch, line))
        print(f"  {own}: {first:.0f} µs; {others}: {second:.0f} µs")
    return True


def start_up(scratch: Scratch) -> bool:
    """submit and status beside the same jars on a JVM without options, median of 5; may first build for ./stoker"""
    # The package keeps SQLite's library outside its jar, so the plain start too is spared the unpacking.
    plain = f"'{PACKAGE}/runtime/bin/java' '-Dstoker.lib={PACKAGE}/lib' -cp '{PACKAGE}/lib/*' dev.stoker.cli.Main"
    programs = {"plain": plain, "packaged": "stoker", "clone": f"'{PROJECT}/stoker'"}
    commands = {name: f"STOKER_NO_HANDOVER=1 STOKER_HOME={name} {program}" for name, program in programs.items()}
    met = True
    for name, command in commands.items():
        # A task that holds the only device keeps everything else queued.
        scratch.output(f"{command} agent start --ids {name} && {command} submit -- sleep 600")
    try:
        for verb in ("submit -- true", "status"):
            times = scratch.medians({f"{verb}, {name}": f"{command} {verb}" for name, command in commands.items()}, 5)
            for name in ("packaged", "clone"):
                ratio = times[f"{verb}, {name}"] / times[f"{verb}, plain"]
                met &= target(f"{verb}, {name}: {ratio:.2f}x the plain start (under 0.5)", ratio < 0.5)
        return met
    finally:
        for command in commands.values():
            scratch.output(f"{command} agent stop; {command} cancel 1")


def flat(usual: float, large: float) -> bool:
    return target(f"{large:.0f} MB against {usual:.0f} MB (within 1.2x)", large <= 1.2 * usual)


def scale(scratch: Scratch) -> bool:
    """100,000 lines of /bin/true on 256 devices beside the fastest of three runs of 10,000 on four"""
    file = write_lines(scratch, "/bin/true", USUAL)
    usual = min((scratch.cost(peers.stoker_line(scratch, file)) for _ in range(3)), key=lambda cost: cost.seconds)
    large = scratch.cost(peers.stoker_line(scratch, write_lines(scratch, "/bin/true", 10 * USUAL), devices=256))
    print(f"  {large.seconds:.1f} s and {usual.seconds:.1f} s")
    ratio = large.seconds / 10 / usual.seconds
    return target(f"{ratio:.2f}x the time per task (within 1.2)", ratio <= 1.2) & flat(usual.peak_mb, large.peak_mb)


def large_log(scratch: Scratch) -> bool:
    """a task whose 10 GB log Stoker prints, beside a shell that writes and prints it; memory beside a log of 1 GB"""
    writer = "yes step 1200 loss 0.0312 | head -c {}GB"
    costs = []
    for line in (
        peers.stoker_line(scratch, f"-c '{writer.format(1)}'"),
        peers.stoker_line(scratch, f"-c '{writer.format(10)}'"),
        f"sh -c '{writer.format(10)} >bare.log; cat bare.log'",
    ):
        costs.append(scratch.cost(line))
        scratch.output("find . -name '*.log' -delete; sync")
    usual, large, bare = costs
    print(f"  stoker: {large.seconds:.1f} s; the shell: {bare.seconds:.1f} s")
    ratio = large.seconds / bare.seconds
    return target(f"{ratio:.2f}x the shell's time (within 1.2)", ratio <= 1.2) & flat(usual.peak_mb, large.peak_mb)


BENCHMARKS = {"instant": instant, "short": short, "cpu": cpu, "start": start_up, "scale": scale, "log": large_log}
