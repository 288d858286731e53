"""Multi-rank training: two ranks that start together, each with a GPU, and their output as it comes."""

import sys
from pathlib import Path

import allot

RANK = Path(__file__).with_name("train_rank.py")

client = allot.Client()
future = client.submit(allot.Job([sys.executable, RANK], name="train", ranks=2, cores=1, gpus=1, time="10m"))
try:
    for line in client.follow(future):
        print(line)
    print(future.result().tasks.succeeded, "ranks succeeded")
except KeyboardInterrupt:
    future.cancel()  # Or the job would go on without this script.
