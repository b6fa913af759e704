"""Stands in for a task as its keeper's child. Whatever goes wrong before the task has begun, it runs the task cold."""

from __future__ import annotations

import _imp
import sys
import time

from . import channel
from .folder import Folder
from .invocation import ColdStartError, Invocation

# Every task waits for this module's imports. The usual wrappers around these would take longer than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    import signal
    import socket
    from typing import Any, NoReturn
else:
    import _signal as signal
    import _socket as socket
    import posix as os

# The limit on file locks holds the mark by which Stoker finds a task's processes.
MARK = 10
MARK_LINE = "Max file locks"
LOWEST_MARK = 1 << 61
MOST_UNUSED_PARENTS = 16
PATIENCE_SECONDS = 600

# Only after so short a task is a relay worth its process.
QUICK_SECONDS = 1

# Tasks that differ only in these have the same parent.
PER_TASK = frozenset(
    "STOKER_JOB STOKER_TASK STOKER_ATTEMPT STOKER_GPUS STOKER_PORT STOKER_METRICS MASTER_PORT PET_MASTER_PORT"
    " CUDA_MPS_PINNED_DEVICE_MEM_LIMIT".split()
)

# A task writes its command line over the parent's, which must be long enough.
ROOM_FOR_TITLE = " " * 2048
START_PARENT = (
    "import sys; path = sys.path[:]; sys.path.insert(0, sys.argv[1]); from stoker_warm.parent import main; main(path)"
)


def original_environment() -> dict[str, str]:
    """As this process was given it. Python edits its own copy as it starts."""
    entries = (entry.partition("=") for entry in _strings("/proc/self/environ"))
    return {name: value for name, equals, value in entries if name and equals}


def main(program: bytes = b"") -> NoReturn:
    """The client may stay as a relay if `program`, which the keeper has run, is Python and not a wrapper around it."""
    code, path, *words = sys.argv[1:]
    command = [_strings("/proc/self/cmdline")[0], *words]
    environment = original_environment()
    try:
        if sys.version_info < (3, 9):  # noqa: UP036
            raise ColdStartError("this Python is older than 3.9")
        Client(code, path, command, environment, _inherited_files(), 0).run(_is_own_executable(program))
    except (ColdStartError, OSError) as error:
        Folder(path, "").tell(f"a task starts cold, because {error}")
    os.execve(sys.executable, command, environment)


class Client:
    def __init__(
        self, code: str, path: str, command: list[str], environment: dict[str, str], files: list[int], model: int
    ) -> None:
        """The task gets the limits, cores and nice value of the process `model`, which is 0 for this one."""
        self.code = code
        self.command = command
        self.environment = environment
        self.files = files
        self.invocation = Invocation(command[1:])
        self.invocation.check_script()
        self.common = {name: value for name, value in environment.items() if name not in PER_TASK}
        limits = _strings(f"/proc/{model or 'self'}/limits", "\n")
        self.folder = Folder(path, self._key(model, [line for line in limits if not line.startswith(MARK_LINE)]))
        self.request = {
            "command": command,
            "variables": {name: value for name, value in environment.items() if name in PER_TASK},
            "files": self.files,
            "mark": next(_bounds(line) for line in limits if line.startswith(MARK_LINE)),
        }

    def run(self, may_stay: bool) -> None:
        """Returns only if the task has not begun."""
        # A parent leaves when packages change, and the next try starts a new one.
        for _ in range(3):
            if self.folder.has("cold"):
                return
            self._check_folder()
            connection = self.connect(may_start_parent=True)
            try:
                task = self.ask(connection)
                if isinstance(task, int):
                    self._follow(connection, task, may_stay)
            except ConnectionError:
                pass
            finally:
                connection.close()
        self.folder.go_cold(self.invocation.target, "its warm interpreter keeps ending")

    def ask(self, connection: socket.socket) -> Any:
        """The pid of a task that waits for "begin", or the watcher's report of one that was killed before it spoke."""
        connection.settimeout(PATIENCE_SECONDS)
        channel.send(connection, self.request, self.files)
        return channel.receive(connection)

    def _follow(self, connection: socket.socket, task: int, may_stay: bool) -> NoReturn:
        # Stoker signals the task itself, which may take its time to leave.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        began = time.monotonic()
        try:
            channel.send(connection, "begin")
        except OSError:
            pass
        status = outcome(connection, task)
        try:
            if may_stay and status < 128 and time.monotonic() - began < QUICK_SECONDS:
                connection.close()
                from . import relay

                relay.leave_behind(self)
        finally:
            os._exit(status)

    def _key(self, model: int, limits: list[str]) -> str:
        """Names all that a forked task inherits from its parent, apart from what the request carries."""
        umask = os.umask(0)
        os.umask(umask)
        script = None if self.invocation.is_module else os.stat(self.invocation.target)
        conditions = (
            sys.executable,
            self.invocation.head(),
            self.invocation.first_path(),
            script and (script.st_mtime_ns, script.st_size),
            sorted(self.common.items()),
            (os.getcwd(), os.stat(".").st_ino, umask, os.getgid()),
            (os.getpriority(os.PRIO_PROCESS, model), sorted(os.sched_getaffinity(model))),
            limits,
            [os.readlink(f"/proc/self/ns/{kind}") for kind in ("mnt", "pid")],
        )
        return _imp.source_hash(0, ascii(conditions).encode()).hex()

    def _check_folder(self) -> None:
        os.close(self.folder.open_notices())
        is_new = not self.folder.has("lock")
        if is_new and self.folder.count("lock") - self.folder.count("reused") >= MOST_UNUSED_PARENTS:
            raise ColdStartError("the job's tasks differ too much in their scripts or variables to share interpreters")

    def connect(self, may_start_parent: bool) -> socket.socket:
        directory = os.open(self.folder.path, os.O_PATH)
        try:
            # The folder's own path may be too long for a socket's address.
            address = f"/proc/self/fd/{directory}/{self.folder.key}.socket"
            connection = socket.socket(socket.AF_UNIX)
            if not may_start_parent:
                connection.connect(address)
            elif connection.connect_ex(address) != 0:
                self._connect_to_new_parent(connection, address)
            return connection
        finally:
            os.close(directory)

    def _connect_to_new_parent(self, connection: socket.socket, address: str) -> None:
        import fcntl

        with open(self.folder.file("lock"), "ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Another client may have been quicker.
            if connection.connect_ex(address) != 0:
                if self.folder.has("socket"):
                    os.unlink(address)
                listener = socket.socket(socket.AF_UNIX)
                listener.bind(address)
                listener.listen(socket.SOMAXCONN)
                connection.connect(address)
                self._start_parent(listener)
                listener.close()

    def _start_parent(self, listener: socket.socket) -> None:
        """The parent is no part of this task: it is detached, has a session of its own and none of the task's files."""
        child = os.fork()
        if child:
            os.waitpid(child, 0)
            return
        try:
            os.setsid()
            if os.fork() == 0:
                detach()
                nothing = os.open("/dev/null", os.O_RDWR)
                for number in self.files:
                    os.close(number)
                for number, source in enumerate((listener.fileno(), nothing, nothing)):
                    os.dup2(source, number)
                words = [self.code, self.folder.path, self.folder.key, *self.invocation.head(), ROOM_FOR_TITLE]
                program = sys.executable
                os.execve(program, [program, *self.invocation.options, "-c", START_PARENT, *words], self.common)
        finally:
            os._exit(0)


def detach() -> None:
    """The value just below the marks, or below the hard limit, tells Stoker that a process belongs to no task."""
    import resource

    hard = resource.getrlimit(MARK)[1]
    ceiling = LOWEST_MARK if hard == resource.RLIM_INFINITY else min(hard, LOWEST_MARK)
    resource.setrlimit(MARK, (max(0, ceiling - 1), hard))


def outcome(connection: socket.socket, task: int) -> int:
    """Waits for the exit status of a task that has begun. It raises nothing, or the task would be run again."""
    try:
        connection.settimeout(None)
        return int(*channel.receive(connection))
    except OSError:
        # With its watcher killed, nobody would learn how the task ends.
        try:
            os.killpg(task, signal.SIGKILL)
        except OSError:
            pass
        return 128 + signal.SIGKILL


def _is_own_executable(program: bytes) -> bool:
    try:
        one, other = os.stat(program), os.stat("/proc/self/exe")
    except OSError:
        return False
    return (one.st_dev, one.st_ino) == (other.st_dev, other.st_ino)


def _inherited_files() -> list[int]:
    numbers = []
    for name in os.listdir("/proc/self/fd"):
        try:
            numbers += [int(name)] * os.get_inheritable(int(name))
        except OSError:
            pass
    if not {0, 1, 2} <= set(numbers) or len(numbers) > channel.MOST_FILES or any(map(os.isatty, (0, 1, 2))):
        raise ColdStartError("it has a terminal, a closed stream or too many open files")
    return numbers


def _bounds(limit: str) -> list[int]:
    """The soft and the hard value in a line of /proc/self/limits."""
    return [-1 if value == "unlimited" else int(value) for value in limit.split()[-3:-1]]


def _strings(path: str, end: str = "\0") -> list[str]:
    with open(path, "rb", buffering=0) as file:
        return file.read().decode(sys.getfilesystemencoding(), "surrogateescape").split(end)[:-1]
