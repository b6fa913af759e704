"""What sharing GPUs gains and costs."""

from dispatch import TASKS, write_tasks
from harness import PROJECT, Scratch, target

CARD_MIB = 81920


def use_stand_in_gpus(scratch: Scratch) -> None:
    scratch.output(f"gcc -shared -fPIC -o libnvidia-ml.so.1 '{PROJECT}/testing/nvml.c'")
    for index in range(4):
        card = scratch.path / f"gpus/{index}"
        card.mkdir(parents=True)
        (card / "memory").write_text(f"{CARD_MIB}\n")
    scratch.environment.update(LD_LIBRARY_PATH=str(scratch.path), STANDIN_GPUS=f"{scratch.path}/gpus")


def vram_auto(scratch: Scratch) -> bool:
    """STAND-IN GPUs: 96 two-second tasks that each take a fifth of a card, on 4 cards, one run each"""
    use_stand_in_gpus(scratch)
    tasks = f"--chunks 96 -- '{PROJECT}/testing/gpu-task' {CARD_MIB // 5} 20 2"
    times = scratch.medians({"one to a GPU": f"stoker run {tasks}", "--vram auto": f"stoker run --vram auto {tasks}"}, 1)
    ratio = times["one to a GPU"] / times["--vram auto"]
    return target(f"{ratio:.2f}x sooner (at least 2.5)", ratio >= 2.5)


def board(scratch: Scratch) -> bool:
    """the board's work for one task, as a share of the time that a task takes in the dispatch benchmark"""
    task = scratch.medians({"4,000 tasks": write_tasks(scratch)}, 3)["4,000 tasks"] / TASKS * 1e6
    own = float(scratch.java("BoardCost", str(TASKS)))
    return target(f"{own:.0f} of {task:.0f} µs, {own / task:.1%} (under 10%)", own < task / 10)


BENCHMARKS = {"packing": vram_auto, "board": board}
