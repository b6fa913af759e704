"""Tells installed modules, which may be preloaded, from the user's own, which each task reads afresh."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from importlib.util import find_spec

STANDARD_LIBRARY = os.path.dirname(os.__file__)
PACKAGE_FOLDERS = [entry for entry in sys.path if os.path.basename(entry) in ("site-packages", "dist-packages")]
FOLDERS = [STANDARD_LIBRARY, *PACKAGE_FOLDERS, *(entry for entry in sys.path if entry.endswith("/lib-dynload"))]

_THIRD_PARTY = tuple(folder + "/" for folder in PACKAGE_FOLDERS)
_INSTALLED = tuple(folder + "/" for folder in FOLDERS)


def file_of(module: object) -> str:
    """Empty if it has none. No attribute is asked for in the usual way, which would wake a lazy module."""
    with suppress(AttributeError):
        file = object.__getattribute__(module, "__dict__").get("__file__")
        return file if isinstance(file, str) and os.path.isabs(file) else ""
    return ""


def is_users(file: str) -> bool:
    return os.path.isabs(file) and not file.startswith(_INSTALLED)


def is_third_party(module: object) -> bool:
    return file_of(module).startswith(_THIRD_PARTY)


def has_native_code(modules: Iterable[object]) -> bool:
    return any(is_third_party(module) and file_of(module).endswith(tuple(EXTENSION_SUFFIXES)) for module in modules)


def would_be_installed(name: str) -> bool:
    """Whether importing this name would load an installed module."""
    try:
        spec = find_spec(name.partition(".")[0])
    except (ImportError, ValueError):
        return False
    return spec is not None and not any(map(is_users, [spec.origin or "", *(spec.submodule_search_locations or [])]))


def shadow(modules: Mapping[str, object]) -> str | None:
    """A file on `sys.path` that an import would now find ahead of one of these modules."""
    for entry in set(sys.path).difference(FOLDERS):
        for name in {name.partition(".")[0] for name in _names_in(entry or ".")} & modules.keys():
            loaded, found = file_of(modules[name]), PathFinder.find_spec(name)
            if loaded and found and found.origin and os.path.realpath(found.origin) != os.path.realpath(loaded):
                return found.origin
    return None


class Stamps:
    """Notices when the interpreter or a module that it has loaded changes on disk, or a package comes or goes."""

    def __init__(self) -> None:
        self._stamps = {sys.executable: _stamp(sys.executable)}
        self._packages = _packages()

    def add(self, modules: Iterable[object]) -> None:
        for file in map(file_of, modules):
            if file.startswith(_INSTALLED):
                self._stamps.setdefault(file, _stamp(file))

    def have_changed(self) -> bool:
        return _packages() != self._packages or any(_stamp(path) != stamp for path, stamp in self._stamps.items())


def _packages() -> list[set[str]]:
    return [_names_in(folder) - {"__pycache__"} for folder in PACKAGE_FOLDERS]


def _names_in(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))
    except OSError:
        return set()


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
