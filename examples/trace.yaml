# For: allot simulate --fleet examples/tenants.yaml examples/trace.yaml
{name: sweep, tenant: vision, devices: gpu, array: 0-47, duration: 1h, borrow: allowed}
---
{name: train, tenant: speech, devices: 8 gpu, arrival: 30m, duration: 2h}
---
{name: probe, devices: 2 gpu, arrival: 1h, duration: 20m}
