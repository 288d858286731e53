# A small lab. Try it without the hardware: allot server start --rehearse examples/fleet.yaml
nodes:
  - name: grace
    cpus: 72
    memory: 480GiB
    attributes: {arch: arm64, rack: r1}
    devices:
      - {vendor: nvidia, type: gpu, model: NVIDIA GH200 480GB, memory: 97871MiB, capability: 9.0, cuda: 12.4}
  - name: hopper
    cpus: 64
    memory: 512GiB
    attributes: {arch: amd64, rack: r1}
    devices:
      - {vendor: nvidia, type: gpu, model: NVIDIA H100 80GB HBM3, count: 2, memory: 81559MiB, capability: 9.0,
         cuda: 12.4, islands: [[0, 1]]}
  - name: turing
    cpus: 32
    memory: 256GiB
    attributes: {arch: amd64, rack: r2}
    devices:
      - {vendor: nvidia, type: gpu, model: Tesla T4, count: 4, memory: 15360MiB, capability: 7.5, cuda: 12.2}
  - name: plain
    cpus: 32
    memory: 128GiB
    attributes: {arch: amd64, rack: r2}
