"""An ensemble with CPU fallback: each member takes a GPU if one is free, and else four cores."""

import sys
from pathlib import Path
from statistics import mean

import allot

MEMBER = Path(__file__).with_name("ensemble_member.py")
OPTIONS = [{"devices": "gpu", "cpus": 1}, {"devices": "none", "cpus": 4}]

client = allot.Client()
futures = client.submit_all(allot.Job([sys.executable, MEMBER, seed], options=OPTIONS) for seed in range(12))

estimates = []
for future in allot.as_completed(futures):
    future.result()  # Raises if the member failed.
    task = client.tasks(future)[0]
    estimates.append(float(client.logs(future, channel="out")))
    print(f"job {future.id} took option {task.option} on {task.node}, and found {estimates[-1]}")
print(f"pi is about {mean(estimates):.3f}")
