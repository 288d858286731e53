# The long form of "else": each option brings its own settings.
name: train
command: echo "training on $ALLOT_NODE with batches of $BATCH"
cpus: 4
memory: 16GiB
options:
  - {devices: "1 gpu, memory >= 90GB", env: {BATCH: 256}, patience: 20m}
  - {devices: "2 gpu, memory >= 80GB, linked", env: {BATCH: 128}}
  - {devices: none, cpus: 32, env: {BATCH: 16}}
