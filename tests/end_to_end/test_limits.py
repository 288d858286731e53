"""Input beyond a limit is refused with its cause, before it has taken much memory."""

import resource

import pytest
from driver import ONE_GPU, SANITIZED

CAP = 2**30
FLEET = "plan -d gpu --fleet {}"


def doubled(first, step, times=40):
    return first + "".join(step.replace("#", str(n + 1)).replace("@", str(n)) for n in range(times))


def nomad(locals_):
    task = 'task "t" {\ndriver = "exec"\nconfig { command = local.a40 }\n}'
    return f'locals {{\n{locals_}\n}}\njob "j" {{\ngroup "g" {{\n{task}\n}}\n}}'


def loops(body):
    return "a40 = " + "[for n in range(1000) : " * 4 + body + "]" * 4


CASES = {
    "aliases": (doubled("a0: &a0 x\n", "a#: &a# [*a@, *a@]\n"), "convert {}", "aliases"),
    "merges": (doubled("a0: &a0 {k: x}\n", "a#: &a# {<<: *a@, k#: *a@}\n"), "convert {}", "aliases"),
    "deep_yaml": ("command:\n" + "- " * 10**6, "convert {}", "nest"),
    "deep_flow": ("command: " + "[" * 10**6, "convert {}", "nest"),
    "deep_json": ('{"a":' * 10**6, "convert {}", "too deep"),
    "deep_xml": ("<nvidia_smi_log>" + "<a>" * 10**6, "devices --from {}", "nest"),
    "entities": (
        doubled('<!DOCTYPE a [<!ENTITY a0 "x">', '<!ENTITY a# "&a@;&a@;">') + "]><nvidia_smi_log>&a40;",
        "devices --from {}",
        "amplification",
    ),
    "deep_hcl": (nomad("a40 = " + "(" * 10**6), "convert {}", "nest"),
    "hcl_operators": (nomad("a40 = " + "1 + " * 10**6 + "1"), "convert {}", "nest"),
    "hcl_texts": (nomad(doubled('a0 = "x"\n', 'a# = "${local.a@}${local.a@}"\n')), "convert {}", "256MiB"),
    "hcl_lists": (nomad(doubled('a0 = "x"\n', "a# = [local.a@, local.a@]\n")), "convert {}", "256MiB"),
    "hcl_loops": (nomad(loops("n")), "convert {}", "256MiB"),
    "hcl_range": (nomad("a40 = range(1000000000000)"), "convert {}", "range"),
    "hcl_width": (nomad('a40 = format("%999999999999d", 1)'), "convert {}", "format"),
    "endless": ("", "convert /dev/zero", "256MiB"),
    "array": ("{command: x, array: 0-999999999999}", "convert {}", "10000000"),
    "grid": ("{command: x, grid: {a: [" + "1," * 50_001 + "]}}", "convert {}", "50000"),
    "replicas": ("{command: x, ranks: 4096, replicas: 10000000}", "convert {}", "10000000"),
    "ranks": ("{command: x, ranks: 1000000000}", "convert {}", "4096"),
    "request": ("{command: x, devices: " + "gpu else " * 10**6 + "none}", "convert {}", "65536"),
    "options": ("{command: x, devices: " + "gpu else " * 1000 + "none}", "convert {}", "64"),
    "nodes": (ONE_GPU.replace("cpus", "count: 1000000000, cpus"), FLEET, "100000"),
    "many_counts": ("nodes:\n" + doubled("", "- {name: n#, cpus: 1, count: 100000}\n", 1000), FLEET, "100000"),
    "devices": (ONE_GPU.replace("type", "count: 1000000000, type"), FLEET, "256"),
}


def cap_memory():
    if not SANITIZED:  # A sanitizer reserves terabytes.
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))


@pytest.mark.parametrize("case", CASES)
def test_too_much_is_refused_within_a_gibibyte(allot, case):
    text, command, cause = CASES[case]
    allot.write("input", text)
    refusal = allot(*command.format("input").split(), code=2, preexec_fn=cap_memory).stderr
    assert cause in refusal
    assert len(refusal) < 1000
