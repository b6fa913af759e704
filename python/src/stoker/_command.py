"""Finds the engine inside the package, and is the `stoker` command."""

from __future__ import annotations

import os
import signal
import sys

ENGINE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_engine")
# The JVM's start-up cache is valid only while the jars have the time that scripts/assemble gave them.
JAR_TIME = 1_000_000_000


def launcher() -> str:
    lib = os.path.join(ENGINE, "lib")
    try:
        for entry in os.scandir(lib):
            if entry.name.endswith(".jar") and entry.stat().st_mtime != JAR_TIME:
                os.utime(entry, (JAR_TIME, JAR_TIME))
    except OSError:
        # In somebody else's installation, Stoker only starts more slowly.
        pass
    return os.path.join(ENGINE, "bin", "stoker")


def main() -> None:
    # Python has ignored these signals and edited its environment, and tasks would inherit both.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:
        entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    environment = {name: value for name, equals, value in entries if name and equals}
    # Sourced, the launcher sees the name that it was called by, which messages repeat and which selects a drop-in.
    invoked = launcher() if sys.argv[0].endswith(".py") else sys.argv[0]
    os.execve(
        "/bin/bash", ["bash", "-pc", 'file=$1; shift; source "$file"', invoked, launcher(), *sys.argv[1:]], environment
    )
