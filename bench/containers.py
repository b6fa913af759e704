"""What --image adds to the start of a container."""

import os
import shutil

from harness import PROJECT, Scratch, target

TASKS = 100
ROUNDS = 3


def containers(scratch: Scratch) -> bool:
    """100 empty tasks in turn with --image, and Apptainer alone in a shell loop"""
    if shutil.which("apptainer") is None:
        raise SystemExit("this benchmark needs apptainer on the PATH")
    scratch.output(f"'{PROJECT}/testing/sandbox-image' image bash true")
    user = ""
    if os.geteuid() == 0:
        scratch.output("chown -R nobody .")
        user = "setpriv --reuid nobody --regid nogroup --clear-groups "
    lines = {
        "stoker run --image": f"{user}stoker run -g 0 -j 1 --image ./image --chunks {TASKS} -- true",
        "apptainer exec": f"{user}sh -ec 'for _ in $(seq {TASKS}); do apptainer exec ./image true; done'",
    }
    ours, own = scratch.medians(lines, ROUNDS).values()
    text = f"{ours / own - 1:+.0%} on Apptainer's {own / TASKS * 1000:.0f} ms a container (under 20%)"
    return target(text, ours < 1.2 * own)


BENCHMARKS = {"containers": containers}
