"""kube-scheduler's own account of how long its algorithm takes for a pod."""

import json
import os
import re
import signal
import subprocess
from collections.abc import Sequence

from harness import BUILD, Json, check, engine, output_of, wait_until

DIRECTORY = BUILD / "engines/kubernetes"
DRIVER = "gpu.example.com"
ALGORITHM = "scheduler_scheduling_algorithm_duration_seconds"


def node(name: str, capacity: dict[str, str], labels: dict[str, str] | None = None) -> Json:
    status = {"capacity": {"pods": "110"} | capacity, "conditions": [{"type": "Ready", "status": "True"}]}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}


def pod(number: int, limits: dict[str, str], claim: str | None = None) -> Json:
    spec: Json = {"containers": [{"name": "task", "image": "none", "resources": {"limits": limits}}]}
    if claim:
        spec["resourceClaims"] = [{"name": "gpu", "resourceClaimTemplateName": claim}]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"pod-{number}"}, "spec": spec}


def resource(kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def devices(name: str, count: int, memory: str) -> Json:
    each = [{"name": f"gpu-{index}", "capacity": {"memory": {"value": memory}}} for index in range(count)]
    pool = {"name": name, "generation": 1, "resourceSliceCount": 1}
    return resource("ResourceSlice", name, {"driver": DRIVER, "nodeName": name, "pool": pool, "devices": each})


def alternatives(name: str, options: Sequence[tuple[int, str]]) -> Json:
    """Each option is a count of devices and their least memory."""
    test = 'device.capacity["{}"].memory.compareTo(quantity("{}")) >= 0'
    first_available = [
        {"name": f"option-{count}", "deviceClassName": DRIVER, "count": count}
        | {"selectors": [{"cel": {"expression": test.format(DRIVER, memory)}}]}
        for count, memory in options
    ]
    requests = [{"name": "gpu", "firstAvailable": first_available}]
    return resource("ResourceClaimTemplate", name, {"spec": {"devices": {"requests": requests}}})


def microseconds_per_pod(fleet: Sequence[Json], pods: Sequence[Json]) -> float:
    with engine("kubernetes", DIRECTORY) as env:

        def create(items: Sequence[Json]) -> None:
            output_of("kubectl", "create", "--validate=false", "-f-", env=env, stdin="\n".join(map(json.dumps, items)))

        def metric(name: str) -> float:
            text = subprocess.check_output(["curl", "-fsk", "--noproxy", "*", env["K8S_SCHEDULER_METRICS"]], text=True)
            return sum(map(float, re.findall(rf"^{name}\S* (\S+)$", text, re.MULTILINE)))

        def count(*what: str) -> int:
            return len(output_of("kubectl", "get", *what, "-o", "name", env=env).split())

        output_of("kubectl", "delete", "nodes,resourceslices", "--all", env=env)
        create(fleet)
        # It rests while the pods are made, so that it does not have to share the machine with that.
        scheduler = int((DIRECTORY / "kubernetes-run/kube-scheduler.pid").read_text().split()[0])
        os.kill(scheduler, signal.SIGSTOP)
        try:
            create(pods)
            claims = sum("resourceClaims" in each["spec"] for each in pods)
            wait_until("the claims are made", lambda: count("resourceclaims") == claims, pause=2)
        finally:
            os.kill(scheduler, signal.SIGCONT)
        bound = "scheduler_pod_scheduling_attempts_count"
        wait_until("the pods are bound", lambda: metric(bound) >= len(pods), pause=2)
        check(count("pods", "--field-selector=spec.nodeName=") == 0, "kube-scheduler left pods without a node")
        return 1e6 * metric(f"{ALGORITHM}_sum") / metric(f"{ALGORITHM}_count")
