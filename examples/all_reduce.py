"""allot run --ranks 4 -d gpu --isolate-ranks -- python all_reduce.py"""

import os

import torch
import torch.distributed as group

group.init_process_group("gloo")  # It finds the others by the variables that allot sets.
total = torch.tensor([group.get_rank()])
group.all_reduce(total)
place = f"on {os.environ['ALLOT_NODE']} with device {os.environ['CUDA_VISIBLE_DEVICES']}"
print(f"rank {group.get_rank()} of {group.get_world_size()} {place}: the sum is {total.item()}\n", end="")
