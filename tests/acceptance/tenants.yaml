- name: a tenant gets its cells, and no more unless it borrows
  fleet: &two |
    nodes:
      - {name: box, count: 2, cpus: 64, memory: 512GiB,
         devices: [{vendor: nvidia, type: gpu, model: A100, count: 8, memory: 40960MiB, islands: [[0, 1, 2, 3], [4, 5, 6, 7]]}]}
    tenants:
      - {name: small, cells: [{model: A100, size: 4, count: 2}]}
      - {name: large, cells: [{model: A100, size: 8, count: 1}]}
  jobs:
    - &half "{tenant: small, devices: 4 gpu}"
    - *half
    - *half
    - "{tenant: small, devices: 4 gpu, borrow: allowed}"
  expect: [{count: 4}, {count: 4}, {placed: false, says: [small]}, {count: 4}]

- name: one tenant's small jobs never break another's large cell
  fleet: *two
  jobs:
    - "{tenant: small, devices: 3 gpu}"
    - "{tenant: small, devices: 3 gpu}"
    - "{tenant: small, devices: 1 gpu}"
    - "{tenant: large, devices: 8 gpu}"
  expect: [{}, {}, {}, {count: 8}]

- name: cells that the fleet cannot hold
  fleet: |
    nodes:
      - {name: box, cpus: 64, memory: 512GiB, devices: [{vendor: nvidia, type: gpu, model: A100, count: 8}]}
    tenants:
      - {name: first, cells: [{model: A100, size: 8, count: 1}]}
      - {name: second, cells: [{model: A100, size: 1, count: 1}]}
  jobs: ["{tenant: first, devices: 1 gpu}"]
  error: [A100]

- name: a public HiveD configuration, in which one K80 node is unowned
  fleet: "@../../../shared/samples/hived/hived-config-2.yaml"
  jobs:
    - &node "{tenant: vc1, devices: '4 gpu, model == K80'}"
    - *node
    - *node
    - "{tenant: vc1, devices: '2 gpu, model == M60'}"
    - "{tenant: default, devices: 'gpu, model == M60'}"
    - "{tenant: default, ranks: 2, devices: '4 gpu, model == K80'}"
  expect: [{count: 4}, {count: 4}, {placed: false}, {count: 2}, {placed: false}, {tasks: 2, count: 4}]
