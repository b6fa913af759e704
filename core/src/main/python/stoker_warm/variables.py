"""Which environment variables an import depends on, and which ones a script sets the same way in every task."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple, Optional

# A value of None stands for a variable that was removed.
Changes = dict[str, Optional[str]]

# Native libraries are known to read these when they are first used, or never, and not while they are loaded.
READ_LATER = (
    *("STOKER_", "PYTHON", "PL_", "WANDB_", "MASTER_", "PET_", "RANK", "LOCAL_RANK", "WORLD_SIZE", "NCCL_"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_MPS_", "CUBLAS_WORKSPACE_CONFIG", "XLA_PYTHON_CLIENT_"),
)


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> Changes:
    return {name: after.get(name) for name in {*before, *after} if before.get(name) != after.get(name)}


def apply(changed: Changes) -> None:
    for name, value in changed.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


class Dependence(NamedTuple):
    """What an import read. If it is `opaque`, it loaded native code or went through all the variables."""

    reads: list[str]
    opaque: bool

    def covers(self, name: str) -> bool:
        return name in self.reads or (self.opaque and not name.startswith(READ_LATER))


class Reads:
    """Notes the variables that Python code asks for while this is entered."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.listed = False

    def __enter__(self) -> Reads:
        kind: Any = type(os.environ)
        self._originals = get, iterate = kind.__getitem__, kind.__iter__
        being_copied: set[str] = set()

        def noting_get(environment: object, key: str) -> object:
            if key in being_copied:
                being_copied.discard(key)
            elif isinstance(key, (str, bytes)):
                self.names.add(os.fsdecode(key))
            return get(environment, key)

        def noting_iterate(environment: object) -> Iterator[str]:
            keys = list(iterate(environment))
            self.listed = True
            being_copied.update(keys)
            return iter(keys)

        kind.__getitem__, kind.__iter__ = noting_get, noting_iterate
        return self

    def __exit__(self, *exception: object) -> None:
        kind: Any = type(os.environ)
        kind.__getitem__, kind.__iter__ = self._originals


class Assignment(NamedTuple):
    """`value` is None unless the line always runs and always sets this text."""

    line: int
    name: str
    value: str | None


@cache
def assignments(file: str) -> list[Assignment]:
    """The places where a source file sets or removes a variable that it names."""
    try:
        with open(file, "rb") as source:
            text = source.read()
        tree = ast.parse(text if b"environ" in text else b"")
    except (OSError, SyntaxError, ValueError):
        return []
    found = []
    for statement in tree.body:
        for node in ast.walk(statement):
            name = _assigned_name(node)
            if name is not None:
                found.append(Assignment(statement.lineno, name, _fixed_value(statement)))
    return found


def _assigned_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return _text(node.slice) if ast.unparse(node.value).endswith("environ") else None
    if isinstance(node, ast.Call) and node.args and isinstance(node.func, ast.Attribute):
        sets = node.func.attr in ("setdefault", "pop") and ast.unparse(node.func.value).endswith("environ")
        return _text(node.args[0]) if sets else None
    return None


def _fixed_value(statement: ast.stmt) -> str | None:
    if isinstance(statement, ast.Assign):
        return _text(statement.value)
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call) and statement.value.args:
        return _text(statement.value.args[-1])
    return None


def _text(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
