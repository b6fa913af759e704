"""Hands points and commands to the engine as files, which last until `cleanup` closes."""

from __future__ import annotations

import itertools
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Union

from ._errors import UsageError

Params = Union[Mapping[str, object], Iterable[Mapping[str, object]]]


def table(params: Params, cleanup: ExitStack) -> str:
    """Returns the flag that names the file."""
    rows = (json.dumps({name: str(value) for name, value in point.items()}) for point in _points(params))
    return "--params=" + _file(rows, ".jsonl", cleanup)


def commands(lines: Iterable[str], cleanup: ExitStack) -> str:
    given = [lines] if isinstance(lines, str) else list(lines)
    if any("\n" in line for line in given):
        raise UsageError("each of the commands must be one line")
    return _file(given, ".txt", cleanup)


def _file(lines: Iterable[str], suffix: str, cleanup: ExitStack) -> str:
    file = cleanup.enter_context(tempfile.NamedTemporaryFile(prefix="stoker-", suffix=suffix))  # noqa: SIM115
    file.writelines(os.fsencode(line) + b"\n" for line in lines)
    file.flush()
    return file.name


def _points(params: Params) -> Iterable[Mapping[str, object]]:
    if not isinstance(params, Mapping):
        return params
    axes = [
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        for values in params.values()
    ]
    for name, values in zip(params, axes):
        if not values:
            raise UsageError(f"the parameter {name} has no values")
    return (dict(zip(params, point)) for point in itertools.product(*axes))
