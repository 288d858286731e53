"""A sweep with shares: four trials to a GPU, and each result as soon as it is there."""

import sys
from pathlib import Path

import allot

TRIAL = Path(__file__).with_name("sweep_trial.py")
RATES = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0]

client = allot.Client()
futures = client.submit_all(allot.Job([sys.executable, TRIAL, rate], cores=1, gpus=0.25) for rate in RATES)
rate_of = dict(zip(futures, RATES))

losses = {}
for future in allot.as_completed(futures):
    rate, task = rate_of[future], client.tasks(future)[0]
    if future.exception():
        print(f"rate {rate} on {task.devices[0]}: {client.logs(future, channel='err').strip()}")
    else:
        losses[rate] = float(client.logs(future, channel="out"))
        print(f"rate {rate} on {task.devices[0]}: loss {losses[rate]:.3g}")
print("the best rate is", min(losses, key=lambda rate: losses[rate]))
