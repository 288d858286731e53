"""Alibaba's openb trace, and the protocol of "Beware of Fragmentation" (USENIX ATC 2023) for replaying it."""

import csv
import os
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from harness import ROOT, Json

FOLDER = Path(os.environ.get("OPENB", ROOT.parent / "shared/traces"))
WHOLE = 1000
LOAD = 1.3


@dataclass(frozen=True)
class Node:
    name: str
    cpu: int
    memory: int
    gpus: int
    model: str

    def as_entry(self) -> Json:
        device = {"vendor": "nvidia", "type": "gpu", "model": self.model, "count": self.gpus}
        return {"name": self.name, "cpus": self.cpu / WHOLE, "memory": f"{self.memory}MiB", "devices": [device]}


@dataclass(frozen=True)
class Pod:
    cpu: int
    memory: int
    gpus: int
    share: int  # Of each.
    models: tuple[str, ...]

    @property
    def demand(self) -> int:
        return self.gpus * self.share

    def as_job(self) -> Json:
        amount = self.gpus if self.share == WHOLE else self.share / WHOLE
        test = f", model in [{', '.join(self.models)}]" if self.models else ""
        job = {"cpus": self.cpu / WHOLE, "devices": f"{amount} gpu{test}" if self.gpus else "none"}
        return job | ({"memory": f"{self.memory}MiB"} if self.memory else {})


def rows_of(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((FOLDER / f"openb_{name}.csv").read_text().splitlines()))


def read_nodes() -> list[Node]:
    return [
        Node(row["sn"], int(row["cpu_milli"]), int(row["memory_mib"]), int(row["gpu"]), row["model"])
        for row in rows_of("node_list_gpu_node")
    ]


def read_pods(name: str) -> list[Pod]:
    return [
        Pod(
            int(row["cpu_milli"]),
            int(row["memory_mib"]),
            int(row["num_gpu"]),
            int(row["gpu_milli"]),
            tuple(sorted(set(filter(None, row.get("gpu_spec", "").split("|"))))),
        )
        for row in sorted(rows_of(f"pod_list_{name}"), key=lambda row: row["name"])
    ]


def capacity_of(nodes: Sequence[Node]) -> int:
    return WHOLE * sum(node.gpus for node in nodes)


def shuffled(nodes: Sequence[Node], pods: Sequence[Pod], seed: int) -> tuple[list[Node], list[Pod]]:
    """The nodes in the order that breaks ties, and the pods as they arrive, topped up or thinned to the load."""
    chance = random.Random(seed)
    arrivals = chance.sample(pods, len(pods))
    excess = sum(pod.demand for pod in pods) - LOAD * capacity_of(nodes)
    if excess < 0:
        while excess + (pod := chance.choice(pods)).share <= 0:
            arrivals.append(pod)
            excess += pod.demand
    else:
        while excess > 0:
            excess -= arrivals.pop(chance.randrange(len(arrivals))).demand
    return chance.sample(nodes, len(nodes)), arrivals


def allocation_by_load(nodes: Sequence[Node], pods: Sequence[Pod], placed: Sequence[bool]) -> dict[int, float]:
    """Both in percent of all GPUs."""
    percent = capacity_of(nodes) / 100
    arrived = allocated = 0
    steps = defaultdict(list)
    for pod, has_place in zip(pods, placed, strict=True):
        arrived += pod.demand
        allocated += pod.demand * has_place
        steps[round(arrived / percent)].append(allocated / percent)
    return {load: mean(values) for load, values in steps.items()}
