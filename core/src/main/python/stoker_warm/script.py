"""A task's script, compiled once for all tasks."""

from __future__ import annotations

import os
import warnings
from contextlib import suppress
from types import CodeType

from .invocation import Invocation


class Script:
    def __init__(self, invocation: Invocation) -> None:
        self.file = os.path.join(os.getcwd(), invocation.target)
        self._compiled: dict[bytes, CodeType] = {}
        if not invocation.is_module:
            # A script with a warning or an error is left to each task, whose log should have it.
            with suppress(Exception), warnings.catch_warnings():
                warnings.simplefilter("error")
                source = self._source()
                self._compiled[source] = self._compile(source)

    def code(self) -> CodeType:
        """Of the file as it is now."""
        source = self._source()
        return self._compiled.get(source) or self._compile(source)

    def _source(self) -> bytes:
        with open(self.file, "rb") as file:
            return file.read()

    def _compile(self, source: bytes) -> CodeType:
        return compile(source, self.file, "exec", dont_inherit=True)
