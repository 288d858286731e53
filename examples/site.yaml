# Pilots on a Slurm cluster that is reached over ssh. Try: allot pilot add --dry-run examples/site.yaml
name: campus
engine: slurm
host: login.example.org
queue: gpu
time: 4h
max_pilots: 8
setup: [module load cuda]
workdir: $HOME/project
nodes:
  - name: h100
    cpus: 32
    memory: 256GiB
    engine_args: ["--gres=gpu:h100:2"]
    devices: [{vendor: nvidia, type: gpu, model: H100, count: 2, memory: 81559MiB, capability: 9.0}]
