from __future__ import annotations

import json
import os
import sys


def log(**metrics: object) -> None:
    """Reports values from a task, as a line of JSON in its log. Outside a task it does nothing.

    `job.results("loss")` has the last of each. Tensors and NumPy values of one element count as numbers.
    """
    if "STOKER_TASK" in os.environ:
        line = json.dumps(metrics, default=_plain)
        # Past any redirection of sys.stdout, and in one piece beside other threads and processes.
        if sys.__stdout__ is not None and not sys.__stdout__.closed:
            sys.__stdout__.flush()
        os.write(1, f"{line}\n".encode())


def _plain(value: object) -> object:
    item = getattr(value, "item", None)
    if item is None:
        raise TypeError(f"stoker.log takes numbers and text, not {type(value).__name__}")
    return item()
