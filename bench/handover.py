"""What one command costs while an agent runs."""

import peers
from harness import Scratch, target

ROUNDS = 30


def handover(scratch: Scratch) -> bool:
    """one submit and one status: handed to the agent, in a JVM of their own, and with pueue"""
    peers.require("pueue", "pueued")
    scratch.output("stoker agent start --ids a")
    met = True
    with peers.pueue_client(scratch) as pueue:
        for verb, theirs in (("submit -- true", "add -- true"), ("status", "status")):
            lines = {
                f"stoker {verb}": f"stoker {verb}",
                f"stoker {verb}, own JVM": f"STOKER_NO_HANDOVER=1 stoker {verb}",
                f"pueue {theirs}": f"{pueue} {theirs}",
            }
            handed, own, peer = scratch.medians(lines, ROUNDS).values()
            text = f"{verb}: {handed / own:.2f}x its time in a JVM (under 0.2), and {handed / peer:.1f}x pueue's"
            met &= target(text, handed < own / 5)
    return met


BENCHMARKS = {"handover": handover}
