"""A user's module, whose functions tasks import by name."""

import os
import time


def wait_for(gate, value=None):
    with open("pids", "a") as pids:
        print(os.getpid(), file=pids)
    while not os.path.exists(gate):
        time.sleep(0.02)
    return value


def fail_once(value):
    if os.environ["STOKER_ATTEMPT"] == "1":
        raise OSError("a passing fault")
    return value
