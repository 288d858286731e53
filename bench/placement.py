"""How long one placement takes: beside kube-scheduler, and as the fleet grows."""

import json
import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import kube
import openb
import plots
from harness import BUILD, Json, check, gpu_fleet, output_of, print_table, scratch, write_json

NODES, LARGE_NODES, PODS = 500, 50, 1000
CAPACITY = {"cpu": "64", "memory": "256Gi"}
ONE_GPU = {"devices": "1 gpu", "cpus": 1}


def microseconds(fleet: Json, jobs: Sequence[Json], by_option: list[int] | None = None, rounds: int = 21) -> float:
    with scratch() as directory:
        files = write_json(directory / "fleet.json", [fleet]), write_json(directory / "jobs.jsonl", jobs)
        result = json.loads(output_of(BUILD / "time_placement", *files, rounds))
    check(by_option in (None, result["by_option"]), f"the options were taken {result['by_option']} times")
    return float(result["microseconds"])


def plain() -> tuple[float, float]:
    nodes = [kube.node(f"node-{each}", CAPACITY | {"nvidia.com/gpu": "8"}) for each in range(NODES)]
    pods = [kube.pod(each, {"nvidia.com/gpu": "1", "cpu": "1"}) for each in range(PODS)]
    return microseconds(gpu_fleet(NODES, 8, 64), [ONE_GPU] * PODS, [PODS]), kube.microseconds_per_pod(nodes, pods)


def with_options() -> tuple[float, float]:
    small, large = (gpu_fleet(count, 8, 64)["nodes"][0] for count in (NODES - LARGE_NODES, LARGE_NODES))
    large |= {"name": "large", "devices": [large["devices"][0] | {"memory": "96GiB"}]}
    job = {"devices": "1 gpu, memory >= 90GB else 2 gpu, memory >= 80GB", "cpus": 1}
    ours = microseconds({"nodes": [small, large]}, [job] * PODS, [8 * LARGE_NODES, PODS - 8 * LARGE_NODES])
    fleet = [kube.alternatives("claim", [(1, "90G"), (2, "80G")])]
    for each in range(NODES):
        fleet.append(kube.node(f"node-{each}", CAPACITY))
        fleet.append(kube.devices(f"node-{each}", 8, "96Gi" if each < LARGE_NODES else "80Gi"))
    return ours, kube.microseconds_per_pod(fleet, [kube.pod(each, {"cpu": "1"}, "claim") for each in range(PODS)])


def on_trace(name: str) -> float:
    nodes, pods = openb.shuffled(openb.read_nodes(), openb.read_pods(name), 42)
    return microseconds({"nodes": [node.as_entry() for node in nodes]}, [pod.as_job() for pod in pods], rounds=7)


def kube_on_trace() -> float:
    """It has the easier task: shares are summed over a node, and the fleet never fills."""
    nodes, pods = openb.shuffled(openb.read_nodes(), openb.read_pods("default"), 42)

    def amounts(cpu: int, memory: int, shares: int) -> dict[str, str]:
        return {"cpu": f"{cpu}m", "memory": f"{memory}Mi", "example.com/gpu-milli": str(shares)}

    return kube.microseconds_per_pod(
        [kube.node(node.name, amounts(node.cpu, node.memory, node.gpus * openb.WHOLE)) for node in nodes],
        [kube.pod(each, amounts(pod.cpu, pod.memory, pod.demand)) for each, pod in enumerate(pods[:PODS])],
    )


def whole_devices(devices: int) -> float:
    chance = random.Random(1)
    sizes = [chance.choice((1, 1, 1, 1, 2, 2, 4, 8)) for _ in range(devices * 9 // 25)]  # Fills 90%.
    jobs = [{"devices": f"{size} gpu", "cpus": 4 * size} for size in sizes]
    return microseconds(gpu_fleet(devices // 8, 8, 64), jobs, [len(jobs)], rounds=5)


def trace_mix(devices: int) -> float:
    chance, nodes, pods = random.Random(1), openb.read_nodes(), openb.read_pods("default")
    drawn = chance.choices(nodes, k=devices * len(nodes) * openb.WHOLE // openb.capacity_of(nodes))
    fleet = {"nodes": [replace(node, name=f"node-{each}").as_entry() for each, node in enumerate(drawn)]}
    return microseconds(fleet, [pod.as_job() for pod in chance.choices(pods, k=devices * 6 // 5)], rounds=1)


def run() -> None:
    pairs = {"one GPU, 500 nodes of 8": plain(), "the same with two options": with_options()}
    theirs = kube_on_trace()
    pairs |= {f"openb, {name}": (on_trace(name), theirs) for name in ("default", "gpuspec33", "multigpu50")}
    print_table(
        "One placement, in µs",
        ["Jobs and fleet", "allot", "kube-scheduler", "Times faster"],
        ([name, f"{ours:.2f}", f"{theirs:,.0f}", f"{theirs / ours:,.0f}"] for name, (ours, theirs) in pairs.items()),
    )
    bars = {
        f"{who}: {name}": value
        for name, pair in list(pairs.items())[:3]
        for who, value in zip(("allot", "kube-scheduler"), pair, strict=True)
    }
    plots.bars("placement", "µs for one placement", bars, logarithmic=True)

    rows = []
    for name, measure in {"1 to 8 whole GPUs, one kind of node": whole_devices, "drawn from openb": trace_mix}.items():
        turns = [(measure(8_000), measure(80_000)) for _ in range(3)]
        small, large = map(median, zip(*turns, strict=True))
        rows.append([name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.2f}"])
    print_table("One placement as the fleet grows, in µs", ["Jobs and fleet", "8,000 devices", "80,000", "Ratio"], rows)
