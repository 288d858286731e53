#!/usr/bin/env python3
"""Replays the Philly trace of the Chronus artifact on cells, on plain quotas, and with borrowing.

usage: bench/philly.py TRACE.csv [DIRECTORY]    keeps its files there, if given
Fails if, on cells, any job waits longer than in its tenant's private cluster.
"""

import csv
import json
import math
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

ALLOT = Path(__file__).resolve().parent.parent / "build/allot"
NODE = 8
HEADROOM = 1.25  # A tenant's cells, over its mean load.
Json = dict[str, Any]


def job_of(row: dict[str, str]) -> Json:
    gpus = int(row["num_gpu"])
    each = gpus if gpus <= NODE else math.gcd(gpus, NODE)
    job = {"name": row["job_id"], "tenant": row["user"], "devices": f"{each} gpu" if gpus else "none"}
    job |= {"arrival": f"{row['submit_time']}m", "duration": f"{row['duration']}m", "grace": "0s"}
    return job | ({"ranks": str(gpus // each)} if gpus > NODE else {})


def fleet_of(nodes: int, tenants: dict[str, int]) -> Json:
    devices = [{"vendor": "nvidia", "type": "gpu", "count": NODE}]
    return {
        "nodes": [{"name": "node", "count": nodes, "cpus": 64, "devices": devices}],
        "tenants": [{"name": name, "cells": [{"size": NODE, "count": count}]} for name, count in tenants.items()],
    }


def simulate(directory: Path, name: str, fleet: Json, jobs: list[Json], *flags: str) -> Json:
    files = directory / f"{name}-fleet.json", directory / f"{name}-jobs.jsonl"
    files[0].write_text(json.dumps(fleet))
    files[1].write_text("".join(json.dumps(job) + "\n" for job in jobs))
    page = str(directory / f"{name}.html")
    result: Json = json.loads(
        subprocess.check_output([ALLOT, "simulate", "--json", "--html", page, "--fleet", *files, *flags])
    )
    return result


def compare(trace: Path, directory: Path) -> int:
    directory.mkdir(parents=True, exist_ok=True)
    rows = list(csv.DictReader(trace.read_text().splitlines()))
    span = max(int(row["submit_time"]) for row in rows)
    load: Counter[str] = Counter()
    for row in rows:
        load[row["user"]] += int(row["num_gpu"]) * int(row["duration"])
    cells = {name: math.ceil(HEADROOM * load[name] / span / NODE) for name in sorted(load)}
    jobs = list(map(job_of, rows))

    # A private cluster is a fleet with no tenants, so none of the code for sharing has a part in it.
    private: dict[str, Json] = {}
    for name, nodes in cells.items():
        own = [{key: value for key, value in job.items() if key != "tenant"} for job in jobs if job["tenant"] == name]
        private |= {job["name"]: job for job in simulate(directory, name, fleet_of(nodes, {}), own)["jobs"]}

    print(f"{len(jobs)} jobs of {len(cells)} tenants on {sum(cells.values())} nodes of {NODE} GPUs; times in minutes\n")
    print("| Sharing | Mean wait | Mean time to its end | Wait longer than in private | By at most | Evictions |")
    print("|---|---|---|---|---|---|")
    fleet = fleet_of(sum(cells.values()), cells)
    runs = {"private clusters": list(private.values())}
    for name, flags in {"cells": [], "quotas": ["--sharing", "quota"], "borrowing": ["--borrow", "allowed"]}.items():
        runs[name] = simulate(directory, name, fleet, jobs, *flags)["jobs"]
    worst = {}
    for name, ended in runs.items():
        excess = [(job["wait"] - private[job["name"]]["wait"]) / 60 for job in ended]
        worst[name] = max(excess)
        wait = sum(job["wait"] for job in ended) / len(ended) / 60
        whole = sum(job["end"] - job["arrival"] for job in ended) / len(ended) / 60
        longer, evictions = sum(each > 0 for each in excess), sum(job["evictions"] for job in ended)
        print(f"| {name} | {wait:.1f} | {whole:.1f} | {longer} | {worst[name]:.0f} | {evictions} |")
    return int(worst["cells"] > 0)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(compare(Path(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) > 2 else scratch)))
