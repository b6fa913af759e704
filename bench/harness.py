"""What the benchmarks share: a scratch home, timing, and the line that reports a target."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parent.parent
PACKAGE = PROJECT / "dist/stoker"


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


class Scratch:
    """A directory with a home and a board of its own. Leaving it stops the agents that were started there."""

    def __enter__(self) -> "Scratch":
        self.path = Path(tempfile.mkdtemp(prefix="stoker-bench-"))
        self.environment = dict(
            os.environ,
            PATH=f"{PACKAGE}/bin:{os.environ['PATH']}",
            XDG_CONFIG_HOME=str(self.path),
            STOKER_HOME=f"{self.path}/home",
            STOKER_BOARD=f"{self.path}/board",
            PARALLEL_HOME=str(self.path),
        )
        for inherited in ("CUDA_VISIBLE_DEVICES", "STOKER_QUEUE"):
            self.environment.pop(inherited, None)
        return self

    def __exit__(self, *exception: object) -> None:
        for log in self.path.glob("*/agent.log"):
            self.output(f"STOKER_HOME={log.parent.name} stoker agent stop")
        shutil.rmtree(self.path)

    def start(self, line: str) -> subprocess.Popen[bytes]:
        """Starts one command, whose pid is that of the result."""
        return subprocess.Popen(
            ["bash", "-c", f"exec env {line}"],
            cwd=self.path,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def cost(self, line: str) -> Cost:
        """The whole command's time, and the peak resident size of its largest process."""
        began = time.perf_counter()
        process = self.start(line)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"exit {process.returncode}: {line}")
        return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)

    def output(self, line: str) -> str:
        done = subprocess.run(["bash", "-c", line], cwd=self.path, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"exit {done.returncode}: {line}\n{done.stderr[-2000:]}")
        return done.stdout

    def compile(self, name: str) -> str:
        """Compiles one of this folder's Java programs against the package, and returns the JDK's folder."""
        jdk = self.output(f"cd '{PROJECT}' && source scripts/common.sh && find_jdk").strip()
        self.output(f"'{jdk}/bin/javac' -cp '{PACKAGE}/lib/*' -d . '{PROJECT}/bench/{name}.java'")
        return jdk

    def java(self, name: str, arguments: str) -> str:
        """Runs such a program on the package's own runtime and options."""
        self.compile(name)
        lib = PACKAGE / "lib"
        return self.output(f"'{PACKAGE}/runtime/bin/java' '@{lib}/jvm.options' -cp '.:{lib}/*' {name} {arguments}")

    def medians(self, lines: dict[str, str], rounds: int) -> dict[str, float]:
        """Takes the commands in turn, so that a change in the machine's load touches them all."""
        times: dict[str, list[float]] = {name: [] for name in lines}
        for _ in range(rounds):
            for name, line in lines.items():
                times[name].append(self.cost(line).seconds)
        for name, values in times.items():
            print(f"  {name}: {statistics.median(values):.3f} s ({min(values):.3f} to {max(values):.3f})")
        return {name: statistics.median(values) for name, values in times.items()}


def until(condition: Callable[[], object], patience: float = 120) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"a benchmark waited {patience} s in vain")
        time.sleep(0.05)


def target(text: str, met: bool) -> bool:
    print(f"  {'met   ' if met else 'MISSED'} {text}", flush=True)
    return met
