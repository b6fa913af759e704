from __future__ import annotations

import json
import numbers
import os
from collections.abc import Mapping


def log(values: Mapping[str, object] | None = None, /, **metrics: object) -> None:
    """Reports numbers from a task, each as a point of the curve of its name. Outside a task it does nothing.

    `step` places the points. Tensors and NumPy values of one element count as numbers.
    """
    path = os.environ.get("STOKER_METRICS")
    if path:
        line = json.dumps({name: _number(name, value) for name, value in {**(values or {}), **metrics}.items()})
        # One write keeps the line whole beside those of other threads and processes.
        with open(path, "ab", buffering=0) as file:
            file.write(f"{line}\n".encode())


def _number(name: str, value: object) -> float:
    plain = value.item() if hasattr(value, "item") else value
    if not isinstance(plain, numbers.Real):
        raise TypeError(f"stoker.log takes numbers, and {name} is of type {type(plain).__name__}")
    return int(plain) if isinstance(plain, numbers.Integral) else float(plain)
