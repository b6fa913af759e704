"""What a pool gains over a Slurm job for each task. It starts a real one-node Slurm, which takes root."""

import time

from harness import PROJECT, Scratch, target, until

TASKS = 200


def pool(scratch: Scratch) -> bool:
    """200 one-GPU tasks of /bin/true on four fake GPUs, on a Slurm with default settings, one run each"""
    scratch.path.chmod(0o755)
    cluster = f"'{PROJECT}/testing/slurm-up.sh' %s {scratch.path}/slurm"
    scratch.output(cluster % "start")
    scratch.environment["SLURM_CONF"] = f"{scratch.path}/slurm/etc/slurm.conf"
    try:
        (scratch.path / "true.txt").write_text("/bin/true\n" * TASKS)
        began = time.perf_counter()
        scratch.output(f"for _ in {{1..{TASKS}}}; do sbatch --gres=gpu:1 -o /dev/null --wrap /bin/true; done")
        until(lambda: not scratch.output("squeue -h"), patience=600)
        jobs = time.perf_counter() - began
        pooled = scratch.cost("stoker run --pool slurm --max-agents 4 --sbatch --gres=gpu:1 true.txt").seconds
    finally:
        scratch.output(cluster % "stop")
    print(f"  a job each: {jobs:.1f} s; stoker: {pooled:.1f} s")
    return target(f"{jobs / pooled:.1f}x sooner (at least 10)", jobs >= 10 * pooled)


BENCHMARKS = {"slurm": pool}
