"""What many agents cost a queue on PostgreSQL. It starts a real server, with default durability."""

import json
import os
from pathlib import Path

from harness import Scratch, target

TASKS = {4: 30_000, 200: 100_000}


def scale(scratch: Scratch) -> bool:
    """200 simulated agents of 8 devices, with a connection each, drain 100,000 tasks, and 4 drain 30,000"""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    server = f"{programs[-1]}/" if programs else ""
    if os.geteuid() == 0:
        scratch.output("chown nobody .")
        server = f"setpriv --reuid nobody --regid nogroup --clear-groups {server}"
    scratch.output(f"{server}initdb -U admin data")
    scratch.output(f"{server}pg_ctl -D data -l server.log -o \"-h '' -k {scratch.path} -N 220\" start")
    url = f"postgresql:///lab?host={scratch.path}&user=member"
    rates, wrong = {}, 0
    try:
        for statement in ("CREATE ROLE member LOGIN", "CREATE DATABASE lab"):
            scratch.output(f"psql -h {scratch.path} -U admin postgres -c '{statement}'")
        scratch.output(f"stoker queue init --queue '{url.replace('member', 'admin')}'")
        for agents, tasks in TASKS.items():
            job = scratch.output(f"stoker submit --queue '{url}' --chunks {tasks} -- true {{chunk}}").strip()
            rate, not_once = scratch.java("LabScale", f"'{url}' {agents}").split()
            status = json.loads(scratch.output(f"stoker status --queue '{url}' --json"))["jobs"][int(job) - 1]
            rates[agents] = float(rate)
            wrong += int(not_once) + tasks - status["counts"]["succeeded"]
            print(f"  {agents} agents: {rates[agents]:.0f} claims a second", flush=True)
    finally:
        scratch.output(f"{server}pg_ctl -D data -m immediate stop")
    met = target(f"{wrong} of {sum(TASKS.values())} tasks not claimed and finished exactly once (none)", wrong == 0)
    return (
        target(f"{rates[200] / rates[4]:.2f}x the rate of 4 agents (at least 0.5)", 2 * rates[200] >= rates[4]) and met
    )


BENCHMARKS = {"lab": scale}
