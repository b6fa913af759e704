"""A stand-in for the kubelet of one node with two GPUs. kubernetes-up.sh runs it in the cluster's folder.

A pod's command is the first process of a PID namespace, has the pod's name as its host name, and sees only as many
stand-in GPUs as it asked for. Every image is this machine's own files and this process's variables, except that an
image named "missing" cannot be pulled. No volume is mounted. A deleted pod gets TERM, and KILL after its grace period.
A pod with the annotation "pressure" is evicted as by a node that is out of memory: with KILL, and no warning.
"""

from __future__ import annotations

import json
import os
import re
import signal
import ssl
import subprocess
import threading
import time
import traceback
import urllib.request
from base64 import b64decode
from dataclasses import dataclass
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

Object = dict[str, Any]

FOLDER = Path.cwd()
PORT = 10250
GPU = "nvidia.com/gpu"
TRUST = ssl.create_default_context(cafile="cert.pem")
HTTPS = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=TRUST))


@dataclass
class Container:
    unshare: subprocess.Popen[bytes]
    warned_at: float | None = None

    def send(self, number: int) -> bool:
        """Signals the pod's first process alone, as a runtime does. False if that is not there."""
        pid = self.unshare.pid
        children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False).stdout.split()
        for child in children:
            os.kill(int(child), number)
        return bool(children)


class Logs(BaseHTTPRequestHandler):
    """Answers the API server's /containerLogs/NAMESPACE/POD/CONTAINER."""

    def do_GET(self) -> None:
        log = FOLDER / "pods" / self.path.split("/")[3] / "log"
        self.send_response(200 if log.exists() else 404)
        self.end_headers()
        self.wfile.write(log.read_bytes() if log.exists() else b"")


def call(method: str, path: str, body: Object | None = None) -> Object:
    kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
    request = urllib.request.Request(
        f"https://127.0.0.1:6443/api/v1/{path}",
        None if body is None else json.dumps(body).encode(),
        {"Authorization": "Bearer admin", "Content-Type": kind},
        method=method,
    )
    with HTTPS.open(request) as answer:
        result: Object = json.load(answer)
        return result


def node_status() -> Object:
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {
        "capacity": {"cpu": "4", "memory": "16Gi", "pods": "20", GPU: "2"},
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
        "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": now}],
    }


def path_of(pod: Object) -> str:
    return "namespaces/{namespace}/pods/{name}".format(**pod["metadata"])


def report(pod: Object, phase: str, state: Object, **more: object) -> None:
    spec = pod["spec"]["containers"][0]
    container = {"name": spec["name"], "image": spec["image"], "state": state}
    call("PATCH", path_of(pod) + "/status", {"status": {"phase": phase, "containerStatuses": [container], **more}})


def value_of(pod: Object, variable: Object) -> str:
    if "valueFrom" not in variable:
        return str(variable.get("value", ""))
    source = variable["valueFrom"]["secretKeyRef"]
    secret = call("GET", f"namespaces/{pod['metadata']['namespace']}/secrets/{source['name']}")
    return b64decode(secret["data"][source["key"]]).decode()


def start(pod: Object) -> Container:
    name = pod["metadata"]["name"]
    spec = pod["spec"]["containers"][0]
    root = FOLDER / "pods" / name
    (root / "gpus").mkdir(parents=True, exist_ok=True)
    root.chmod(0o777)
    own = {variable["name"]: value_of(pod, variable) for variable in spec.get("env", [])}
    environment = {**os.environ, "HOME": "/nonexistent", "TMPDIR": str(root), "STOKER_BOARD": f"{root}/board", **own}
    environment.pop("STOKER_HOME", None)
    for index in range(int(spec["resources"].get("limits", {}).get(GPU, 0))):
        (root / "gpus" / str(index)).mkdir(exist_ok=True)
        environment |= {"STANDIN_GPUS": f"{root}/gpus", "LD_LIBRARY_PATH": str(FOLDER)}

    # Kubernetes reads $$ as $, and $(NAME) as a variable of the container.
    command = [
        re.sub(r"\$\$|\$\(([^)]*)\)", lambda found: own.get(found[1], found[0]) if found[1] else "$", word)
        for word in spec["command"] + spec.get("args", [])
    ]
    security = {**pod["spec"].get("securityContext", {}), **spec.get("securityContext", {})}
    user = [f"--reuid={security.get('runAsUser', 0)}", f"--regid={security.get('runAsGroup', 0)}", "--clear-groups"]
    isolated = ["unshare", "--pid", "--uts", "--fork", "--mount-proc", "env", "--default-signal"]
    named = ["sh", "-c", 'hostname "$0" && exec "$@"', name]
    with (root / "log").open("wb") as log:
        arguments = [*isolated, *named, "setpriv", *user, *command]
        return Container(subprocess.Popen(arguments, env=environment, cwd="/", stdout=log, stderr=log))


def supervise(pod: Object, container: Container) -> None:
    metadata = pod["metadata"]
    pressure = "pressure" in metadata.get("annotations", {})
    grace = metadata.get("deletionGracePeriodSeconds", 0)
    code = container.unshare.poll()
    if code is not None:
        ended = {"exitCode": code if code >= 0 else 128 - code, "reason": "Error" if code else "Completed"}
        eviction = {
            "reason": "Evicted",
            "message": "The node was low on resource: memory.",
            "conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}],
        }
        report(pod, "Failed" if code else "Succeeded", {"terminated": ended}, **(eviction if pressure else {}))
    elif pressure or (container.warned_at is not None and time.monotonic() > container.warned_at + grace):
        container.send(signal.SIGKILL)
    elif "deletionTimestamp" in metadata and container.warned_at is None and container.send(signal.SIGTERM):
        container.warned_at = time.monotonic()
    elif pod["status"]["phase"] == "Pending":
        report(pod, "Running", {"running": {}})


def step(pod: Object, containers: dict[str, Container]) -> None:
    metadata = pod["metadata"]
    deleted = "deletionTimestamp" in metadata
    if pod["status"]["phase"] in ("Succeeded", "Failed"):
        if deleted and metadata["deletionGracePeriodSeconds"] > 0:
            call("DELETE", path_of(pod) + "?gracePeriodSeconds=0")
    elif metadata["uid"] in containers:
        supervise(pod, containers[metadata["uid"]])
    elif deleted:
        report(pod, "Failed", {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}})
    elif pod["spec"]["containers"][0]["image"] != "missing":
        containers[metadata["uid"]] = start(pod)
    elif "containerStatuses" not in pod["status"]:
        waiting = {"reason": "ImagePullBackOff", "message": 'Back-off pulling image "missing"'}
        report(pod, "Pending", {"waiting": waiting})


def main() -> None:
    server = HTTPServer(("127.0.0.1", PORT), Logs)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    call("POST", "nodes", {"metadata": {"name": "node"}, "status": node_status()})
    containers: dict[str, Container] = {}
    beat_at = time.monotonic()
    while True:
        try:
            if time.monotonic() > beat_at + 5:
                call("PATCH", "nodes/node/status", {"status": node_status()})
                beat_at = time.monotonic()
            for pod in call("GET", "pods?fieldSelector=spec.nodeName=node")["items"]:
                step(pod, containers)
        except OSError:
            # The pod or its process has just gone, or the server is busy.
            traceback.print_exc()
        time.sleep(0.3)


if __name__ == "__main__":
    main()
