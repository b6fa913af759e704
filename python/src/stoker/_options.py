"""Turns keywords into the flags that they are named after. The engine checks them."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Mapping
from datetime import timedelta

# These hold another program's options.
FOREIGN = frozenset({"sbatch", "qsub", "bsub", "kubectl", "ssh", "aws"})
# Their values have commas of their own, so each gets a flag to itself.
REPEATED = frozenset({"metric", "random", "where", "mount", "runtime_option"})
# Switches of a verb, and not of its job.
OF_THE_VERB = frozenset({"wait", "resnapshot", "downstream"})


def flags(options: Mapping[str, object]) -> list[str]:
    """Without `queue`, which goes into the environment, where no process list shows its password."""
    return [
        _flag(name, value)
        for name, given in options.items()
        if given is not None and name != "queue"
        for value in _each(name, given)
    ]


def changes(options: Mapping[str, object]) -> dict[str, object]:
    """For the verbs that change a job, where False takes a flag back."""
    unset = [name.replace("_", "-") for name, value in options.items() if value is False and name not in OF_THE_VERB]
    return {"unset": unset or None, **{name: value for name, value in options.items() if value is not False}}


def _flag(name: str, value: object) -> str:
    """False also turns off what stoker.toml sets."""
    key = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{key}" if value else f"--no-{key}"
    return f"--{key}={_text(name, value)}"


def _each(name: str, given: object) -> Iterable[object]:
    if name not in REPEATED or isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    return [f"{key}={_text(name, value)}" for key, value in given.items()] if isinstance(given, Mapping) else given


def _text(name: str, value: object) -> str:
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, timedelta):
        return f"{round(value.total_seconds() * 1000)}ms"
    if isinstance(value, Iterable):
        words = [_text(name, each) for each in value]
        return shlex.join(words) if name in FOREIGN else ",".join(words)
    return str(value)
