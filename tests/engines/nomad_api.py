"""The test cluster of Nomad, through its API."""

import json
import urllib.request

from driver import eventually

META = {
    "cpu": {"rack": "r1", "level": "9", "tags": "ssd, fast", "tool": "1.9.0"},
    "gh200": {"rack": "r10", "level": "10", "tags": "fast", "tool": "1.10.2"},
    "h100": {"rack": "r2", "level": "2.5", "tags": "ib,ssd,fast", "tool": "2.0.0-beta"},
    "t4": {"level": "100", "tool": "1.2"},
}


def call(nomad, path, body=None):
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"{nomad['NOMAD_ADDR']}/v1/{path}", data
    ) as answer:
        return json.load(answer)


def parse(nomad, hcl):
    return call(nomad, "jobs/parse", {"JobHCL": hcl, "Canonicalize": True})


def describe_fleet(nomad, **changes):
    """Gives Nomad's nodes their META, with any changes by key and node, and returns them as a fleet file."""
    nodes = []
    for stub in call(nomad, "nodes"):
        meta = META[stub["Name"]] | {key: by[stub["Name"]] for key, by in changes.items() if stub["Name"] in by}
        call(nomad, f"client/metadata?node_id={stub['ID']}", {"Meta": meta})
        eventually(lambda stub=stub: "level" in call(nomad, f"node/{stub['ID']}")["Meta"])
        node = call(nomad, f"node/{stub['ID']}")
        devices = [
            {
                **{key.lower(): group[key] for key in ("Vendor", "Type")},
                "model": group["Name"],
                "ids": [each["ID"] for each in group["Instances"]],
                "memory": f"{group['Attributes']['memory']['Int']}MiB",
                "driver": group["Attributes"]["driver_version"]["String"],
            }
            for group in node["NodeResources"]["Devices"] or []
        ]
        attributes = meta | {"datacenter": node["Datacenter"]}
        nodes.append(
            {"name": node["Name"], "cpus": 64, "memory": "256GiB", "attributes": attributes, "devices": devices}
        )
    return json.dumps({"nodes": nodes})
