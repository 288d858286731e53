import json

import pytest
from driver import ROOT, TWO_BOXES, eventually

FLEET = (ROOT / "tests/acceptance/fleets/mixed.yaml").read_text()
EXAMPLES = ROOT / "examples/formats"
BOXES = TWO_BOXES.replace("cpus: 64", "cpus: 64, memory: 64GiB")


def job(resources="", task="", group="", top="", before="", config='command = "true"'):
    return f"""{before}
job "j" {{
  type = "batch"
  {top}
  group "g" {{
    {group}
    task "t" {{
      driver = "raw_exec"
      config {{
        {config}
      }}
      {task}
      resources {{
        {resources}
      }}
    }}
  }}
}}"""


def rule(target, operator="=", value="", kind="constraint"):
    return f'{kind} {{\n attribute = "${{{target}}}"\n operator = "{operator}"\n value = "{value}"\n}}\n'


def device(*rules, name="gpu"):
    return f'device "{name}" {{\n{"".join(rules)}\n}}\n'


def value_of(allot, expression, before="", *flags):
    return allot.convert(job(task=f"env {{\n X = {expression}\n}}", before=before), *flags)[0]["env"]["X"]


def test_a_batch_job_takes_each_option_in_a_rehearsal(allot):
    allot.rehearse(FLEET)
    assert allot("run", EXAMPLES / "fallback.nomad.hcl").stdout == "train has 0 on grace\n"
    allot.submit("sleep 600", "-d", "gpu, model == GH200")
    assert allot("run", EXAMPLES / "fallback.nomad.hcl").stdout == "train has 0,1 on hopper\n"


def test_a_service_of_two_tasks_is_spread_scaled_and_restarted(allot):
    allot.rehearse(BOXES)
    service = allot("submit", EXAMPLES / "pair.nomad.hcl").stdout.strip()

    def running():
        return [(task["node"], len(task["devices"])) for task in allot.tasks(service, "--state", "running")]

    assert running() == [("box-0", 0), ("box-0", 1), ("box-1", 0), ("box-1", 1)]
    gateway, model = (eventually(lambda n=n: allot("logs", f"{service}.{n}").stdout).split() for n in (2, 3))
    assert (gateway[:2], model[:2], gateway[2]) == (["pair.serve[1]", "gateway"], ["pair.serve[1]", "model"], model[2])

    allot("scale", service, "3")
    assert "already has a 'pair.serve'" in allot("why", service).stdout
    allot("server", "restart")
    allot("scale", service, "1")
    eventually(lambda: len(allot.tasks(service)) == 2)
    allot("scale", service, "2")
    eventually(lambda: len(running()) == 4)
    assert [task["attempt"] for task in allot.tasks(service)] == [1, 1, 2, 2]


def test_groups_are_jobs_and_a_leader_ends_its_group(box):
    text = job(
        task="leader = true",
        group='task "side" {\n driver = "exec"\n config {\n command = "sleep"\n args = [600]\n}\n}',
    )
    other = 'group "h" {\n count = 2\n task "u" {\n driver = "exec"\n'
    other += 'config {\n command = "echo"\n args = ["${NOMAD_ALLOC_INDEX}"]\n}\n}\n}'
    text = text.replace('type = "batch"', 'type = "batch"\n' + other)
    assert sorted(box("run", box.write("job.hcl", text)).stdout.split()) == ["0", "1"]
    assert {each["name"]: each["state"] for each in box.json("jobs", "--all")["jobs"]} == {
        "j.g": "succeeded",
        "j.h": "succeeded",
    }


@pytest.mark.parametrize(
    ("resources", "node"),
    [
        (device(rule("device.attr.memory", ">=", "80 GiB")), "grace"),
        (device(rule("device.attr.memory", "<", "16.2GB")), "turing"),
        (device(rule("device.model", "regexp", "A1[0-9]+")), "ampere"),
        (device(rule("device.model", "regexp", "a100")), None),
        (device(rule("device.vendor", "not", "nvidia")), "instinct"),
        (device(rule("node.attr.arch", "=", "arm64")), "grace"),
        (device(rule("meta.rack", "<", "r10")), "turing"),
        (device(rule("device.attr.cuda", "version", "~> 12.2.0")), "ampere"),
        (device(rule("device.attr.capability", "is_not_set")), "instinct"),
        (device(rule("device.ids", "set_contains", "hopper-nvidia-gpu-1")), "hopper"),
        (device('constraint {\n attribute = "90 GB"\n operator = "<"\n value = "${device.attr.memory}"\n}'), "grace"),
        (device(rule("device.model", "=", "H100", "affinity")), "hopper"),
        (device(name="nvidia/gpu/Tesla T4"), "turing"),
        (device(name="amd//"), "instinct"),
        (device(name="gpu else none"), None),
        ("cpu = 70000", "grace"),
        ("cores = 73", None),
    ],
)
def test_where_resources_land(allot, resources, node):
    (planned,) = allot.plan(FLEET, allot.write("job.hcl", job(resources)))
    assert [task["node"] for task in planned["tasks"]] == ([node] if node else [])


def test_devices_multiply_out_in_order_up_to_a_bound(allot):
    choice = device("first_available { count = 2 }\nfirst_available { count = 1 }", name="NAME")
    converted = allot.convert(job(choice.replace("NAME", "gpu") + choice.replace("NAME", "fpga")))
    assert (
        converted[0]["devices"] == "2 gpu and 2 fpga else 2 gpu and 1 fpga else 1 gpu and 2 fpga else 1 gpu and 1 fpga"
    )
    assert "more than 64 options" in allot.refusal(job(choice * 7))


def test_datacenters_and_pools_bind_only_nodes_that_declare_them(allot):
    kinds = {"a": {"datacenter": "east-1"}, "b": {"datacenter": "west"}, "c": {}, "d": {"node_pool": "gpu"}}
    fleet = json.dumps(
        {"nodes": [{"name": name, "cpus": 1, "memory": "1GiB", "attributes": kinds[name]} for name in kinds]}
    )

    def nodes(top):
        text = job(top=top, group="count = 4\nconstraint { distinct_hosts = true }")
        return "".join(sorted(task["node"] for task in allot.plan(fleet, allot.write("job.hcl", text))[0]["tasks"]))

    assert nodes("") == "abc"
    assert nodes('datacenters = ["east-*"]') == "ac"
    assert nodes('datacenters = ["west"]\nnode_pool = "gpu"') == "bcd"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (job(device(rule("device.attr.memory", ">=", "16384"))), "source:15: the size '16384' needs a unit"),
        (job(device(rule("device.attr.driver_version", ">=", "535.104"))), 'operator = "version"'),
        (job(device(rule("device.model", "regex", "x"))), "did you mean 'regexp'?"),
        (job(device(rule("device.model", "regexp", "("))), "not an RE2 pattern"),
        (job(device("cuont = 2")), "did you mean 'count'?"),
        (job(device("count = 0")), "can never be placed"),
        (job(top=rule("device.model", "=", "x")), "only inside a 'device' block"),
        (job(top=rule("node.arch", "=", "x")), "is no attribute"),
        (job(device("affinity { weight = 300 }")), "out of range"),
        (job("cpu = 1\ncores = 1"), "'cpu' cannot go with 'cores'"),
        (job("cpu = var.nope"), "var.nope is not defined"),
        (job("cpu = ${GPU_NUM}"), "has not been filled in"),
        (job("cpu = local.a", before="locals {\n a = local.b\n b = local.a\n}"), "depends on itself"),
        (job("cpu = bcrypt(1)"), "no function 'bcrypt'"),
        (job("cpu = 1 / 0"), "divides by zero"),
        (job("cpu = " + "(" * 10_000), "levels deep"),
        (job("cpu = 1" + "+1" * 10_000), "levels deep"),
        (job("cpu = [for a in range(1000): [for b in range(1000): range(1000)]]"), "more than 256MiB"),
        (job(before='variable "x" {}'), "--var x=VALUE"),
        (job(task='kill_timeout = "5'), "a quote is never closed"),
        (job()[:-1], "source:2: the block 'job' is never closed"),
        ('resource "nomad_job" "x" {\n}', "not 'resource'"),
    ],
    ids=lambda value: value[-30:].split("\n")[-1],
)
def test_bad_jobs_name_the_cause(allot, text, said):
    assert said in allot.refusal(text)


def test_variables_come_from_flags_then_files_then_the_environment(allot):
    declared = 'variable "n" {\n default = 1\n validation {\n condition = var.n < 9\n error_message = "Too many."\n}\n}'
    assert value_of(allot, "var.n + 10", declared) == "11"
    allot.env["NOMAD_VAR_n"] = "2"
    assert value_of(allot, "var.n == 2", declared) == "true"
    for name, text in [("a.hcl", "n = 3"), ("a.json", '{"n": 3}')]:
        assert value_of(allot, "var.n", declared, "--var-file", allot.write(name, text)) == "3"
    assert value_of(allot, "var.n", declared, "--var-file", "a.hcl", "--var", "n=4") == "4"
    assert "Too many." in allot.refusal(job(before=declared), "--var", "n=9")
    assert value_of(allot, "var.l[1]", 'variable "l" { type = list(string) }', "--var", 'l=["a", "b,c"]') == "b,c"
    assert value_of(allot, "var.v", 'variable "v" { default = "" }', "--var", "v=12.10 ${x}") == "12.10 ${x}"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("12.10", "12.10"),
        ('"${HOME} ${a.b["c"]} ${X:-y} $${z}"', '${HOME} ${a.b["c"]} ${X:-y} ${z}'),
        ('"${NOMAD_GROUP_NAME}/${attr.cpu.arch}"', "g/${node.arch}"),
        ('join("+", [for i, x in split(",", "a,b") : "${i}${upper(x)}" if x != ""])', "0A+1B"),
        ("<<-END\n    a {{ b }}\n      ${2 * 3}\n    END", "a {{ b }}\n  6\n"),
        ('"%{ if 1 > 2 }a%{ else }b%{ endif }"', "b"),
        ('trimspace(file("note.txt"))', "hello"),
    ],
)
def test_expressions(allot, expression, value):
    allot.write("note.txt", "hello\n")
    assert value_of(allot, expression) == value


def test_what_cannot_be_honoured_is_named(allot):
    text = job(
        "memory_max = 900",
        task='template {}\nvault {}\nuser = "root"',
        group='network {\n port "a" { to = 80 }\n}\nspread {}',
        top='periodic {}\nconstraint { distinct_property = "${meta.rack}" }',
    )
    said = allot("submit", allot.write("job.hcl", text), code=2).stderr
    for word in ["memory_max", "template", "vault", "user", "'to'", "spread", "periodic", "distinct_property"]:
        assert word in said


def test_the_apis_json_with_first_available(allot):
    def model(name):
        return [{"LTarget": "${device.model}", "Operand": "=", "RTarget": name}]

    choices = [{"Count": 2, "Constraints": model("GH200")}, {"Count": 2, "Constraints": model("H100")}]
    resources = {
        "CPU": 2000,
        "MemoryMB": 100,
        "Devices": [{"Name": "nvidia/gpu", "Count": 0, "FirstAvailable": choices}],
    }
    task = {"Name": "t", "Driver": "docker", "Config": {"image": "a/b:1", "entrypoint": ["sh"]}, "Resources": resources}
    text = json.dumps({"Job": {"ID": "j", "Type": "batch", "TaskGroups": [{"Name": "g", "Tasks": [task]}]}})
    (placed,) = allot.plan(FLEET, allot.write("job.json", text))[0]["tasks"]
    assert (placed["node"], placed["option"], placed["env"]["NOMAD_CPU_LIMIT"]) == ("hopper", 2, "2000")
    (converted,) = allot.convert(text)
    assert [converted[key] for key in ("image", "entrypoint", "command", "cpus", "retries")] == [
        "a/b:1",
        False,
        ["sh"],
        2,
        7,
    ]
