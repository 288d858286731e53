# One task for each row of sweep.csv, several to a GPU, and then a summary.
name: sweep
command: echo "learning rate $LR and decay $DECAY, in $ALLOT_DEVICE_MEMORY_MIB MiB of device $CUDA_VISIBLE_DEVICES"
devices: 5GiB of gpu
each: sweep.csv
retries: 1
---
name: summary
command: echo "all of the sweep succeeded"
after: [sweep]
