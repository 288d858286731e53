# Two teams on three nodes, of which one is open to all.
nodes:
  - name: box
    count: 3
    cpus: 64
    memory: 512GiB
    devices:
      - {vendor: nvidia, type: gpu, model: A100, count: 8, memory: 40GiB, islands: [[0, 1, 2, 3], [4, 5, 6, 7]]}
tenants:
  - {name: vision, cells: [{model: A100, size: 4, count: 2}]}
  - {name: speech, cells: [{model: A100, size: 8}]}
