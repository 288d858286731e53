"""How much of a fleet's GPUs get allocated: by `allot plan`, by first fit and by best fit, in one harness."""

import json
import os
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from statistics import mean

import numpy as np
import openb
import plots
from harness import ALLOT, check, print_table, scratch, write_json
from numpy.typing import NDArray
from openb import WHOLE, Node, Pod

# At 100% and 130% load, from the results in the paper's artifact.
PUBLISHED_FGD = {"default": (95.23, 95.39), "gpuspec33": (87.84, 94.55), "multigpu50": (97.09, 97.18)}
PUBLISHED_BEST_FIT = {"default": (92.86, 93.08), "gpuspec33": (80.39, 93.09), "multigpu50": (95.62, 95.74)}
LOADS = (100, 130)
SEEDS = range(42, 52)
Integers = NDArray[np.int64]


class Cluster:
    """The books, kept apart from allot's own."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.cpu = np.array([node.cpu for node in nodes])
        self.memory = np.array([node.memory for node in nodes])
        self.rooms = np.array([[WHOLE * (gpu < node.gpus) for node in nodes] for gpu in range(8)])
        self.is_model = {node.model: np.array([other.model == node.model for other in nodes]) for node in nodes}

    def with_room_for(self, pod: Pod) -> Integers:
        fits = (self.cpu >= pod.cpu) & (self.memory >= pod.memory) & ((self.rooms >= pod.share).sum(axis=0) >= pod.gpus)
        if pod.models:
            fits &= np.any([self.is_model[model] for model in pod.models], axis=0)
        return np.flatnonzero(fits)

    def book(self, pod: Pod, node: int, gpus: Sequence[int]) -> None:
        self.cpu[node] -= pod.cpu
        self.memory[node] -= pod.memory
        self.rooms[list(gpus), node] -= pod.share
        check(len(set(gpus)) == pod.gpus and self.rooms[:, node].min() >= 0, f"{pod} got the wrong GPUs")


def by_allot(nodes: Sequence[Node], pods: Sequence[Pod]) -> list[bool]:
    with scratch() as directory:
        fleet = write_json(directory / "fleet.json", [{"nodes": [node.as_entry() for node in nodes]}])
        jobs = write_json(directory / "jobs.jsonl", map(Pod.as_job, pods))
        printed = subprocess.run([ALLOT, "plan", "--json", "--fleet", fleet, jobs], stdout=subprocess.PIPE).stdout
    planned = json.loads(printed)["jobs"]
    cluster = Cluster(nodes)
    position = {node.name: index for index, node in enumerate(nodes)}
    for pod, job in zip(pods, planned, strict=True):
        open_nodes = cluster.with_room_for(pod)
        check(job["placed"] == (len(open_nodes) > 0), f"{pod} was refused though it fits, or the reverse")
        for task in job["tasks"]:
            check(position[task["node"]] in open_nodes, f"{pod} does not fit on {task['node']}")
            cluster.book(pod, position[task["node"]], [device["index"] for device in task["devices"]])
    return [job["placed"] for job in planned]


def by_rule(nodes: Sequence[Node], pods: Sequence[Pod], score: Callable[[Cluster, Pod], Integers]) -> list[bool]:
    """The first node with the highest score, and there the fullest GPUs that will do."""
    cluster = Cluster(nodes)
    placed = []
    for pod in pods:
        open_nodes = cluster.with_room_for(pod)
        placed.append(len(open_nodes) > 0)
        if placed[-1]:
            node = open_nodes[score(cluster, pod)[open_nodes].argmax()]
            rooms = sorted((room, gpu) for gpu, room in enumerate(cluster.rooms[:, node]) if room >= pod.share)
            cluster.book(pod, node, [gpu for _, gpu in rooms[: pod.gpus]])
    return placed


def by_first_fit(nodes: Sequence[Node], pods: Sequence[Pod]) -> list[bool]:
    return by_rule(nodes, pods, lambda cluster, pod: np.zeros(len(nodes), dtype=int))


def by_best_fit(nodes: Sequence[Node], pods: Sequence[Pod]) -> list[bool]:
    """As in the paper: the least left over of 128 cores and 8 GPUs, as a whole score out of 100."""

    def score(cluster: Cluster, pod: Pod) -> Integers:
        left = (cluster.cpu - pod.cpu) / (128 * WHOLE) + (cluster.rooms.sum(axis=0) - pod.demand) / (8 * WHOLE)
        return np.asarray(100 - 50 * left, dtype=int)

    return by_rule(nodes, pods, score)


POLICIES = {"allot": by_allot, "first fit": by_first_fit, "best fit": by_best_fit}


def replay(name: str, policy: str, seed: int) -> dict[int, float]:
    nodes, pods = openb.shuffled(openb.read_nodes(), openb.read_pods(name), seed)
    return openb.allocation_by_load(nodes, pods, POLICIES[policy](nodes, pods))


def pair(values: Sequence[float]) -> str:
    return " / ".join(f"{value:.2f}" for value in values)


def run() -> None:
    names = os.environ.get("POD_LISTS", " ".join(PUBLISHED_FGD)).split()
    with ProcessPoolExecutor() as pool:
        runs = {
            (name, policy): [pool.submit(replay, name, policy, seed) for seed in SEEDS]
            for name in names
            for policy in POLICIES
        }

    def allocation(name: str, policy: str, loads: Sequence[int] = LOADS) -> list[float]:
        return [mean(each.result()[load] for each in runs[name, policy]) for load in loads]

    print_table(
        "GPUs allocated, in %, at 100% / 130% load",
        ["Pod list", "allot", "FGD, published", "First fit", "Best fit", "Best fit, published"],
        (
            [name, pair(allocation(name, "allot")), pair(PUBLISHED_FGD.get(name, ()))]
            + [pair(allocation(name, policy)) for policy in ("first fit", "best fit")]
            + [pair(PUBLISHED_BEST_FIT.get(name, ()))]
            for name in names
        ),
    )
    for name in set(names) & set(PUBLISHED_BEST_FIT):
        gaps = np.subtract(allocation(name, "best fit"), PUBLISHED_BEST_FIT[name])
        check(abs(gaps).max() < 0.3, f"best fit is {pair(list(gaps))} off its published figures on {name}")
    loads = range(88, 131)
    curves = {
        name: {policy: list(zip(loads, allocation(name, policy, loads), strict=True)) for policy in POLICIES}
        for name in names
    }
    plots.curves("packing", "load that has arrived, %", "GPUs allocated, %", curves)
