"""What a Python command line asks for."""

from __future__ import annotations

from stat import S_ISREG

# The client uses this module too, and cannot afford the import of `os`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
else:
    import posix as os

PLAIN_OPTIONS = ("-u", "-B", "-O", "-OO", "-s", "-b", "-bb", "-q")
OPTIONS_WITH_VALUE = ("-W", "-X")


class ColdStartError(Exception):
    """The task cannot be forked. The message says why."""


class Invocation:
    """`python OPTIONS SCRIPT ARGUMENTS` or `python OPTIONS -m MODULE ARGUMENTS`."""

    def __init__(self, words: list[str]) -> None:
        at = 0
        while at < len(words) and (words[at] in PLAIN_OPTIONS or words[at].startswith(OPTIONS_WITH_VALUE)):
            at += 2 if words[at] in OPTIONS_WITH_VALUE else 1
        self.options = words[:at]
        rest = words[at:]
        self.is_module = rest[:1] == ["-m"]
        if self.is_module:
            del rest[0]
        if not rest or rest[0].startswith("-"):
            raise ColdStartError(f"python is given {rest[0] if rest else 'no script'}")
        self.target, *self.arguments = rest

    def check_script(self) -> None:
        """Python itself is left to deal with folders, archives, compiled files and what it cannot read."""
        readable = os.access(self.target, os.R_OK) and S_ISREG(os.stat(self.target).st_mode)
        if not self.is_module and not (readable and self.target.endswith(".py")):
            raise ColdStartError(f"{self.target} is not a readable .py file")

    def first_path(self) -> str:
        """What Python puts at the front of `sys.path`."""
        if self.is_module:
            return os.getcwd()
        script = os.open(self.target, os.O_PATH)
        try:
            return os.readlink(f"/proc/self/fd/{script}").rpartition("/")[0] or "/"
        finally:
            os.close(script)

    def head(self) -> list[str]:
        """The words that come before the task's own arguments."""
        return [*self.options, *["-m"] * self.is_module, self.target]
