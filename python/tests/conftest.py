"""The tests use the installed wheel, with a home, a board and a working directory of their own."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
OWNER = "STOKER_TEST_SANDBOX"


def until(condition):
    deadline = time.monotonic() + 180
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def is_alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    return False


def processes_with(entry):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if entry.encode() in (folder / "environ").read_bytes().split(b"\0"):
                found.append(int(folder.name))
    return found


class Box:
    def __init__(self, root):
        self.root = root

    def start(self, source, *arguments, name="program.py", **options):
        """Starts a program as a user would, with Ctrl-C working."""
        Path(name).write_text(textwrap.dedent(source))
        command = ["env", "--default-signal", options.pop("python", sys.executable), name, *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def run(self, source, *arguments, code=0, **options):
        program = self.start(source, *arguments, **options)
        out, err = program.communicate(timeout=300)
        assert program.returncode == code, err
        return subprocess.CompletedProcess(program.args, code, out, err)

    def stoker(self, *arguments):
        command = [str(Path(sys.executable).with_name("stoker")), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def await_pids(self, count):
        """Those that tasks have written to the file pids."""
        until(lambda: Path("pids").exists() and len(Path("pids").read_text().split()) >= count)
        return [int(pid) for pid in Path("pids").read_text().split()]

    def processes(self):
        return processes_with(f"{OWNER}={self.root}")


@pytest.fixture(scope="session", autouse=True)
def engine(tmp_path_factory):
    """Starts this process's engine outside any test's sandbox, so that it serves them all."""
    import stoker

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STOKER_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("STOKER_QUEUE", raising=False)
        stoker.Executor().shutdown()


@pytest.fixture(autouse=True)
def box(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("STOKER_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("STOKER_BOARD", str(tmp_path / "board"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv(OWNER, str(tmp_path))
    for inherited in ("CUDA_VISIBLE_DEVICES", "STOKER_QUEUE", "STOKER_TASK", "STOKER_METRICS", "RAY_ADDRESS"):
        monkeypatch.delenv(inherited, raising=False)
    sandbox = Box(tmp_path)
    yield sandbox
    if (tmp_path / "home/agent.log").exists():
        sandbox.stoker("agent", "stop")

    def kill_the_rest():
        left = sandbox.processes()
        for pid in left:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not left

    until(kill_the_rest)


@pytest.fixture
def stand_in_gpus(box, monkeypatch):
    """Two cards, for programs that the test starts."""
    for index in (0, 1):
        (box.root / f"gpus/{index}").mkdir(parents=True)
    monkeypatch.setenv("STANDIN_GPUS", str(box.root / "gpus"))
    monkeypatch.setenv("PATH", f"{PROJECT}/testing:{os.environ['PATH']}")
    return box.root / "gpus"
