"""`devices --from`, on public recordings of real machines. They are not part of the repository."""

import pytest
from driver import SAMPLES

A100 = "NVIDIA A100-SXM4-40GB"
H100 = "NVIDIA H100 80GB HBM3"
PAIRS = [0, 0, 2, 2]

# For each device: its model, its MiB and its island. One value stands for all.
RECORDINGS = {
    "nvidia/q-x_a100-40gx8-535.xml": ("nvidia/gpu", 8, A100, 40960, None),
    "nvidia/q-x_a100-80g-mig-535.xml": ("nvidia/gpu", 4, "NVIDIA A100-SXM4-80GB MIG", 19968, None),
    "nvidia/q-x_b200-595.xml": ("nvidia/gpu", 1, "NVIDIA B200", 183359, None),
    "nvidia/q-x_gt730-384-sparse.xml": ("nvidia/gpu", 1, "GeForce GT 730", 0, None),
    "nvidia/q-x_gtx1660ti-418.xml": ("nvidia/gpu", 1, "Graphics Device", 5912, None),
    "nvidia/q-x_h100x2-595.xml": ("nvidia/gpu", 2, H100, 81559, None),
    "nvidia/q-x_k80-470.xml": ("nvidia/gpu", 1, "Tesla K80", 11441, None),
    "nvidia/q-x_k80x4-430-minor-order.xml": ("nvidia/gpu", 4, "Tesla K80", 11441, None),
    "nvidia/q-x_l4-vgpu-580.xml": ("nvidia/gpu", 1, "NVIDIA L4-3Q", 3072, None),
    "nvidia/q-x_l40s-ecc-off-580.xml": ("nvidia/gpu", 1, "NVIDIA L40S", 49140, None),
    "nvidia/q-x_rtx3060-570.xml": ("nvidia/gpu", 1, "NVIDIA GeForce RTX 3060", 12288, None),
    "nvidia/q-x_rtx3080-536-no-minor.xml": ("nvidia/gpu", 1, "NVIDIA GeForce RTX 3080", 10240, None),
    "nvidia/q-x_t4-515.xml": ("nvidia/gpu", 1, "Tesla T4", 15360, None),
    "nvidia/q-x_no-devices.txt": ("nvidia/gpu", 0, "", 0, None),
    "nvidia/query-gpu_h100-mig-590.csv": ("nvidia/gpu", 1, H100, 81559, None),
    "nvidia/list_h100-mig-590.txt": (
        "nvidia/gpu",
        4,
        [f"{H100} MIG {p}" for p in ("3g.40gb", "2g.20gb", "1g.10gb", "1g.10gb")],
        0,
        None,
    ),
    "nvidia/topo-m_a100x8-nv12.txt": ("nvidia/gpu", 8, "", 0, 0),
    "nvidia/topo-m_h100x1-ansi.txt": ("nvidia/gpu", 1, "", 0, None),
    "nvidia/topo-m_pcie-x4-nics.txt": ("nvidia/gpu", 4, "", 0, None),
    "amd/kfd_mi210x8": ("amd/gpu", 8, "AMD Instinct MI210", 0, [0] * 4 + [4] * 4),
    "amd/kfd_mi308-partitioned": ("amd/gpu", 32, "AMD Instinct MI308X", [49152, 49152, 49152, 49136] * 8, 0),
    "amd/rocm-smi_mi100_rocm602.json": ("amd/gpu", 4, "AMD Instinct MI100", 32752, None),
    "amd/rocm-smi_rx6700xt_rocm430.json": ("amd/gpu", 1, "AMD 0x73df", 12272, None),
    "amd/rocm-smi_rx6700xt_rocm612.json": ("amd/gpu", 1, "Navi 22 Radeon RX 6700/6700 XT / 6800M", 12272, None),
    "aws/neuron-ls_trn2-table.txt": ("aws/neuron", 16, "AWS Neuron", 98304, 0),
    "habana/hl-smi_gaudi3-1.18.txt": ("habana/gaudi", 1, "HL-325", 131072, None),
    "intel/xpu-smi-discovery_doc.json": ("intel/gpu", 1, "Intel(R) Graphics [0x020a]", 0, None),
    "cdi/nvidia-575.yaml": ("nvidia/gpu", 1, "", 0, None),
    "hwloc/dgx2_v2.xml": ("nvidia/gpu", 16, "Tesla V100-SXM3-32GB-H", 0, 0),
    "hwloc/power8-p100x4_v2.xml": ("nvidia/gpu", 4, "Tesla P100-SXM2-16GB", 16280, PAIRS),
    "hwloc/power8-p100x4_v3.xml": ("nvidia/gpu", 4, "Tesla P100-SXM2-16GB", 16280, PAIRS),
}

with_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public recordings are not beside the repository")


def read(allot, name):
    return allot.json("devices", "--from", str(SAMPLES / name))["devices"]


@with_samples
@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_is_read_and_can_be_planned_on(allot, name):
    kind, count, *facts = RECORDINGS[name]
    devices = read(allot, name)
    assert [(f"{d['vendor']}/{d['type']}", d["index"], d["health"]) for d in devices] == [
        (kind, i, "healthy") for i in range(count)
    ]
    for key, expected in zip(["model", "memory_mib", "island"], facts, strict=True):
        assert [device[key] for device in devices] == (expected if isinstance(expected, list) else [expected] * count)

    fleet = allot.write("fleet.yaml", allot("devices", "--from", str(SAMPLES / name), "--as-fleet").stdout)
    plan = allot.json("plan", "--fleet", fleet, "-d", kind, "--array", "0-99", code=0 if count else 1)
    planned = {(d["id"], d["model"]) for task in plan["jobs"][0]["tasks"] for d in task["devices"]}
    assert planned == {(device["id"], device["model"]) for device in devices}
    assert len(planned) == count
    assert not allot.home.exists()


@with_samples
def test_details_survive_each_tools_quirks(allot):
    k80 = read(allot, "nvidia/q-x_k80x4-430-minor-order.xml")
    assert [device["id"][:8] for device in k80] == ["GPU-c3b2", "GPU-b01b", "GPU-30bc", "GPU-3341"]
    assert k80[0]["attributes"] == {"driver": "430.26"}
    assert [k80[0][key] for key in ("used_mib", "load_percent", "temperature_celsius", "power_watts")] == [
        587,
        99,
        64,
        135,
    ]
    assert read(allot, "nvidia/q-x_b200-595.xml")[0]["power_watts"] == 145
    assert read(allot, "nvidia/q-x_a100-80g-mig-535.xml")[0]["id"] == "MIG-GPU-513536b6-7d19-9063-b049-1e69664bb298/3/0"
    assert read(allot, "nvidia/query-gpu_h100-mig-590.csv")[0]["attributes"]["capability"] == "9.0"
    assert [device["numa"] for device in read(allot, "nvidia/topo-m_pcie-x4-nics.txt")] == [0, 0, 1, 1]
    assert [device["numa"] for device in read(allot, "hwloc/power8-p100x4_v3.xml")] == [0, 0, 1, 1]
    mi210 = read(allot, "amd/kfd_mi210x8")
    assert [device["numa"] for device in mi210] == [0] * 4 + [1] * 4
    assert (mi210[6]["id"], mi210[6]["attributes"]) == (f"GPU-{17888023871577450191:016x}", {"arch": "gfx90a"})
    assert read(allot, "amd/kfd_mi308-partitioned")[5]["attributes"] == {"arch": "gfx942", "partition": "1"}
    assert read(allot, "amd/rocm-smi_mi100_rocm602.json")[0]["id"] == "GPU-79ccd55167a2124a"
    assert read(allot, "cdi/nvidia-575.yaml")[0]["id"] == "GPU-520e01f2-cf30-6396-abef-e8e9a5233b0e"


@pytest.mark.parametrize(
    "content",
    [
        "name, uuid\r\nTesla T4, GPU-1\r\n",
        '"NAME";"UUID"\n" Tesla T4";" GPU-1"\n',
        "\x1b[1mGPU 0:\x1b[0m Tesla\u00a0T4 (UUID: GPU-1)\r",
    ],
)
def test_a_recording_may_have_been_pasted_or_saved_again(allot, content):
    devices = allot.json("devices", "--from", "-", input=content)["devices"]
    assert [(device["model"], device["id"]) for device in devices] == [("Tesla T4", "GPU-1")]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("hello", "no recording"),
        ("", "no recording"),
        ("<nvidia_smi_log>\n<gpu>", "saved:2: not valid XML"),
        ("<a>" * 999, "too deeply"),
        ('{"card0": {', "JSON"),
    ],
    ids=lambda text: text[:12],
)
def test_what_is_no_recording_is_refused(allot, content, words):
    assert words in allot("devices", "--from", allot.write("saved", content), code=2).stderr
