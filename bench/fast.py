"""What --fast gains on real PyTorch. The `python` on the PATH must have torch and torchvision."""

import os
import shutil

from harness import PROJECT, Scratch, target

SWEEP = 96


def prepare(scratch: Scratch, needs_card: bool) -> bool:
    """Also brings the libraries into the page cache, so that the first runner does not pay for that."""
    shutil.copytree(PROJECT / "bench/work", scratch.path, dirs_exist_ok=True)
    scratch.environment.update(OMP_NUM_THREADS="1", PYTHONUNBUFFERED="1", CUDA_VISIBLE_DEVICES="0" * needs_card)
    has_card = "True" in scratch.output("python -c 'import train, torch._dynamo; print(torch.cuda.is_available())'")
    if needs_card and not has_card:
        print("  not run: PyTorch finds no GPU")
    return has_card or not needs_card


def seconds(scratch: Scratch, name: str, line: str) -> float:
    return scratch.medians({name: line}, 1)[name]


def stoker(flags: str, tasks: int, work: str) -> str:
    return f"stoker run {flags} --print -p seed=1..{tasks} -- python train.py {work} --seed {{seed}} >stoker.out"


def xargs(at_once: int, tasks: int, work: str) -> str:
    return f"xargs -a <(seq {tasks}) -P{at_once} -n1 python train.py {work} --seed >xargs.out"


def warm(scratch: Scratch) -> bool:
    """48 runs of 50 steps of a small model on the CPU, two at once, one run each"""
    prepare(scratch, needs_card=False)
    work = "--model mlp --steps 50"
    plain = seconds(scratch, "xargs -P2", xargs(2, 48, work))
    forked = seconds(scratch, "bare forks", f"python forked.py 48 2 {work}")
    fast = seconds(scratch, "--fast", stoker("--fast -g 0 -j 2", 48, work))
    losses = [
        sorted(scratch.output(f"grep -o 'seed [0-9]* loss [-+.e0-9]*' {name}.out").splitlines())
        for name in ("xargs", "stoker")
    ]
    print(f"  bare forks: {plain / forked:.2f}x the speed of xargs")
    equal = target("all 48 losses are equal", losses[0] == losses[1] and len(losses[0]) == 48)
    return target(f"{plain / fast:.2f}x the speed of xargs (at least 3)", plain / fast >= 3) and equal


def forked_under_mps(scratch: Scratch, at_once: int, work: str) -> float:
    private = f"CUDA_MPS_PIPE_DIRECTORY={scratch.path}/mps CUDA_MPS_LOG_DIRECTORY={scratch.path}/mps"
    scratch.output(f"mkdir mps && {private} nvidia-cuda-mps-control -d >/dev/null 2>&1")
    try:
        return seconds(scratch, "bare forks under MPS", f"{private} python forked.py {SWEEP} {at_once} {work}")
    finally:
        scratch.output(f"echo quit | {private} nvidia-cuda-mps-control")


def sweep(scratch: Scratch) -> bool:
    """A REAL GPU: 96 runs of 500 steps of ResNet-18. The slow peers run three rounds, and are scaled to 96 runs"""
    if not prepare(scratch, needs_card=True):
        return True
    work = "--model resnet --steps 500"
    most = max(1, min(14, len(os.sched_getaffinity(0)) - 2))
    alone = seconds(scratch, "3, one task a GPU", stoker("", 3, work)) * SWEEP / 3
    best = min(
        seconds(scratch, f"{3 * count}, xargs -P{count}", xargs(count, 3 * count, work)) * SWEEP / (3 * count)
        for count in sorted({min(8, most), most})
    )
    forked = forked_under_mps(scratch, most, work)
    fast = seconds(scratch, "--fast", stoker("--fast", SWEEP, work))
    peers = (("one task a GPU", alone, 15), ("the best xargs", best, 2), ("bare forks under MPS", forked, 0.8))
    met = [target(f"{time / fast:.2f}x {name} (at least {least})", time / fast >= least) for name, time, least in peers]
    return all(met)


def large(scratch: Scratch) -> bool:
    """A REAL GPU: 6 runs of 200 steps of ResNet-50, which fills a card by itself"""
    if not prepare(scratch, needs_card=True):
        return True
    work = "--model large --steps 200"
    ratio = seconds(scratch, "one task a GPU", stoker("", 6, work)) / seconds(
        scratch, "--fast", stoker("--fast", 6, work)
    )
    return target(f"{ratio:.2f}x one task a GPU (at least 1)", ratio >= 1)


BENCHMARKS = {"warm": warm, "fast-sweep": sweep, "fast-large": large}
