"""Readings in the shapes that ClusterOps returns. Memory is in MiB."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

import stoker

MIB = 1 << 20


def cards() -> list[dict[str, Any]]:
    """The GPUs that a driver reports, with their ids as numbers."""
    return [{**gpu, "id": int(gpu["id"])} for gpu in stoker.gpus() if gpu["model"] and gpu["id"].isdigit()]


def monitor_resources(
    cpu_threshold: int | None = None, gpu_threshold: int | None = 90, interval: float = 1.0
) -> dict[str, Any]:
    """Watches the cores for `interval` seconds, and has an alert for each use above its threshold, in percent."""
    for kind, threshold in (("CPU", cpu_threshold), ("GPU", gpu_threshold)):
        if threshold is not None and not 0 <= threshold <= 100:
            raise ValueError(f"the {kind} threshold is a percentage, not {threshold}")
    before = _ticks()
    time.sleep(interval)
    busy = _busy_since(before)
    limit = int(os.environ.get("CPU_THRESHOLD", 90)) if cpu_threshold is None else cpu_threshold
    alerts = [f"CPU usage is {busy}%, above {limit}%"] if busy > limit else []
    stats = []
    for number, memory in ({} if gpu_threshold is None else _memory()).items():
        share = 100 * memory["used"] / memory["total"]
        stats.append(
            {"id": number, "memory_used": memory["used"], "memory_total": memory["total"], "usage_percent": share}
        )
        if gpu_threshold is not None and share > gpu_threshold:
            alerts.append(f"GPU {number} memory usage is {share:.1f}%, above {gpu_threshold}%")
    return {"cpu_usage": busy, "gpu_stats": stats, "alerts": alerts}


def profile_execution(
    func: Callable[..., Any], *args: Any, collect_gpu_metrics: bool = True, **kwargs: Any
) -> dict[str, Any]:
    """Calls the function in this process. The final CPU usage is the machine's during the call."""
    before = _ticks()
    gpu_usage = {"initial": _memory()} if collect_gpu_metrics else {}
    cpu_usage = {"initial": _busy_since(before)}
    before, began = _ticks(), time.perf_counter()
    result = func(*args, **kwargs)
    seconds = time.perf_counter() - began
    cpu_usage["final"] = _busy_since(before)
    if collect_gpu_metrics:
        gpu_usage["final"] = _memory()
    return {"result": result, "metrics": {"execution_time": seconds, "cpu_usage": cpu_usage, "gpu_usage": gpu_usage}}


def _memory() -> dict[int, dict[str, float]]:
    return {
        card["id"]: {kind: card[f"memory_{kind}"] / MIB for kind in ("free", "used", "total")}
        for card in cards()
        if card["memory_total"]
    }


def _ticks() -> tuple[int, int]:
    """Of all cores since the boot: those that were idle, and all."""
    with open("/proc/stat") as stat:
        ticks = [int(field) for field in stat.readline().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def _busy_since(before: tuple[int, int]) -> float:
    idle, total = (now - then for now, then in zip(_ticks(), before))
    return round(100 * (total - idle) / total, 1) if total else 0.0
