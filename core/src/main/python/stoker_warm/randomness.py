"""The global random generators, which a fork would hand to every task in the same state."""

from __future__ import annotations

import random
import sys
from collections.abc import Mapping

DISTURBS = "draws random numbers from a generator that the script has seeded or used"


def states() -> dict[str, int]:
    """A digest for each generator that is loaded, by the name of its module."""
    found = {"random": hash(random.getstate()[1])}
    if hasattr(sys.modules.get("numpy.random"), "get_state"):
        state = sys.modules["numpy.random"].get_state(legacy=False)["state"]
        found["numpy.random"] = hash(tuple(part if isinstance(part, int) else bytes(part) for part in state.values()))
    if hasattr(sys.modules.get("torch"), "default_generator"):
        found["torch"] = hash(tuple(sys.modules["torch"].default_generator.get_state().tolist()))
    return found


def moved(before: Mapping[str, int], after: Mapping[str, int]) -> list[str]:
    """The generators that were seeded or drawn from between two looks."""
    return [name for name, state in before.items() if after.get(name, state) != state]


def reseed() -> None:
    """Python does this for `random` by itself. CUDA's generators are made later, in the task."""
    if hasattr(sys.modules.get("numpy.random"), "seed"):
        sys.modules["numpy.random"].seed()
    if hasattr(sys.modules.get("torch"), "default_generator"):
        sys.modules["torch"].default_generator.seed()
