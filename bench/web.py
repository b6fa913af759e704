"""What the web page's requests cost."""

import http.client
import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, urlsplit

from harness import Scratch, target

SIZES = {"small": 100, "large": 100_000}


def fill(scratch: Scratch) -> None:
    """The job in "stored" has the points of that in "large", and stores its metric."""
    run = "stoker run --ids a,b,c,d --shuffle --seed 1"
    for home, tasks in SIZES.items():
        scratch.output(f"STOKER_HOME={home} {run} -p n=1..{tasks} -- echo loss: 0.{{n}}")
    scratch.output(f"STOKER_HOME=stored {run} -p n=1..{SIZES['large']} --metric loss -- echo loss: 0.{{n}}")


class Client:
    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self.connection = http.client.HTTPConnection(parts.netloc)
        self.headers = {"Authorization": f"Bearer {parts.fragment.removeprefix('token=')}"}

    def get(self, path: str) -> bytes:
        self.connection.request("GET", path, headers=self.headers)
        response = self.connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise SystemExit(f"{path}: {response.status} {body!r}")
        return body

    def milliseconds(self, path: str) -> float:
        began = time.perf_counter()
        self.get(path)
        return 1000 * (time.perf_counter() - began)


@contextmanager
def served(scratch: Scratch, home: str) -> Iterator[Client]:
    command = ["env", f"STOKER_HOME={home}", "stoker", "web", "--port", "0"]
    with subprocess.Popen(
        command, cwd=scratch.path, env=scratch.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            assert server.stdout
            yield Client(server.stdout.readline().strip())
        finally:
            server.terminate()


def first_sort(scratch: Scratch) -> bool:
    """Each sort is the first of a new server, which has only listed its jobs."""
    path = "/api/jobs/1/results?sort=loss&limit=20"
    ways = {"large": path + "&metric=" + quote(r"loss=loss: (\S+)"), "stored": path}
    times: dict[str, list[float]] = {home: [] for home in ways}
    pages = set()
    for _ in range(5):
        for home, way in ways.items():
            with served(scratch, home) as client:
                client.get("/api/jobs?limit=50")
                times[home].append(client.milliseconds(way))
                pages.add(tuple(row["task"] for row in json.loads(client.get(way))["results"]))
    if len(pages) != 1:
        raise SystemExit(f"the two sorts disagree: {pages}")
    logs, stored = (statistics.median(times[home]) for home in ways)
    text = f"first sort by a stored metric: {stored:.0f} ms, {stored / logs:.2f} of the {logs:.0f} ms from logs"
    return target(f"{text} (under 0.2)", stored < logs / 5)


def measure(scratch: Scratch) -> bool:
    met = True
    with served(scratch, "small") as small, served(scratch, "large") as large:
        now = json.loads(large.get("/api/attempts?limit=1"))["now"]
        print(f"  once, the timeline's 10,000 bars: {large.milliseconds('/api/attempts?since=1d&limit=10000'):.0f} ms")
        print(f"  once, sorting by time: {large.milliseconds('/api/jobs/1/results?sort=time&limit=20'):.0f} ms")
        repeated = {
            "jobs": "/api/jobs?limit=50",
            "new attempts": f"/api/attempts?since={now}&limit=10000",
            "last page of results": "/api/jobs/1/results?limit=20&offset={last}",
            "sorted page of results": "/api/jobs/1/results?sort=time&limit=20&offset={last}",
            "failed tasks": "/api/jobs/1/results?limit=20&state=failed",
            "a log": "/api/tasks/1.{last}/log",
            "metrics": "/metrics",
        }
        for name, path in repeated.items():
            times = [
                (
                    small.milliseconds(path.format(last=SIZES["small"] - 20)),
                    large.milliseconds(path.format(last=SIZES["large"] - 20)),
                )
                for _ in range(31)
            ]
            few, many = (statistics.median(each) for each in zip(*times))
            met &= target(f"{name}: {many:.1f} ms, {many / few:.1f}x its time at 100 tasks (under 3)", many < 3 * few)
    print(f"  stoker report: {scratch.cost('STOKER_HOME=large stoker report').seconds:.2f} s")
    return met


def web(scratch: Scratch) -> bool:
    """the page's requests after 100,000 tasks have run, beside those after 100"""
    fill(scratch)
    return measure(scratch) & first_sort(scratch)


BENCHMARKS = {"web": web}
