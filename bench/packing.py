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
    times = scratch.medians(
        {"one to a GPU": f"stoker run {tasks}", "--vram auto": f"stoker run --vram auto {tasks}"}, 1
    )
    ratio = times["one to a GPU"] / times["--vram auto"]
    return target(f"{ratio:.2f}x sooner (at least 2.5)", ratio >= 2.5)


def use_measured_card(scratch: Scratch) -> None:
    """Gives GPU 0 performance counters, and the stand-in for MPS."""
    use_stand_in_gpus(scratch)
    (scratch.path / "gpus/0/gpm").touch()
    scratch.environment["PATH"] = f"{PROJECT}/testing:{scratch.environment['PATH']}"


def trainings(count: int, model: str, seconds: float) -> str:
    """Tasks that start as a forked PyTorch task did, and then do work that takes these seconds alone."""
    return f"--gpus 0 --chunks {count} -c \"sleep 1.8; exec '{PROJECT}/testing/gpu-task' 2000 {model} {seconds}\""


def ramp(scratch: Scratch) -> bool:
    """STAND-IN GPU and MPS that follow an H200's figures and use no CPU: 96 resnet tasks of 9 s, one run each"""
    use_measured_card(scratch)
    tasks = trainings(96, "resnet", 7.2)
    lines = {"14 at once": f"stoker run --mps --vram 3G -j 14 {tasks}", "auto": f"stoker run --mps --vram auto {tasks}"}
    times = scratch.medians(lines, 1)
    ratio = times["14 at once"] / times["auto"]
    return target(f"{ratio:.2f} of the speed of 14 at once (at least 0.8)", ratio >= 0.8)


def ramp_large(scratch: Scratch) -> bool:
    """STAND-IN GPU that follows an H200's figures: 3 tasks that each fill the card, time-sliced, one run each"""
    use_measured_card(scratch)
    tasks = trainings(3, "large", 4)
    times = scratch.medians({"one to a GPU": f"stoker run {tasks}", "auto": f"stoker run --vram auto {tasks}"}, 1)
    ratio = times["one to a GPU"] / times["auto"]
    return target(f"{ratio:.2f} of the speed of one to a GPU (at least 0.98)", ratio >= 0.98)


def board(scratch: Scratch) -> bool:
    """the board's work for one task, as a share of the time that a task takes in the dispatch benchmark"""
    task = scratch.medians({"4,000 tasks": write_tasks(scratch)}, 3)["4,000 tasks"] / TASKS * 1e6
    own = float(scratch.java("BoardCost", str(TASKS)))
    return target(f"{own:.0f} of {task:.0f} µs, {own / task:.1%} (under 10%)", own < task / 10)


BENCHMARKS = {"packing": vram_auto, "ramp": ramp, "ramp-large": ramp_large, "board": board}
