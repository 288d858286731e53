"""allot's reading of Nomad's files, beside Nomad's own."""

import json
import random

import pytest
from driver import ROOT
from nomad_api import META, call, describe_fleet, parse

ORDERINGS = ["<", "<=", ">", ">="]
EQUALITIES = ["=", "==", "is", "!=", "not"]
SETS = ["set_contains", "set_contains_all", "set_contains_any"]
PRESENCE = ["is_set", "is_not_set"]
BOUNDS = [">= 1.9", "> 1.9, < 2", "< 1.10", "= 1.2.0", "!= 1.9", "<= 3.0.0"]
NODE_RULES = [
    ("${meta.rack}", EQUALITIES + ORDERINGS, ["r1", "r2", "r10", "r3"]),
    ("${meta.level}", EQUALITIES + ORDERINGS, ["9", "10", "2.5", "50"]),
    ("${meta.tags}", SETS, ["ssd", "fast,ssd", "ib, hdd", "hdd"]),
    ("${meta.tags}", PRESENCE, [""]),
    ("${meta.tool}", ["version", "semver"], BOUNDS),
    ("${meta.tool}", ["version"], ["~> 1.9", "~> 1.9.0", "~> 1"]),
    ("${meta.tool}", ORDERINGS, ["1.9.0", "1.10.0"]),
    ("${node.unique.name}", ["regexp"], ["^[gh]", "0$", "H100", "t[0-9]"]),
    ("${node.unique.name}", EQUALITIES + ORDERINGS, ["h100", "d"]),
    ("${node.datacenter}", EQUALITIES, ["dc1", "dc2"]),
    ("${attr.kernel.name}", EQUALITIES, ["linux", "windows"]),
    ("${meta.absent}", EQUALITIES + ORDERINGS + SETS + ["regexp"], ["x"]),
]
DEVICE_RULES = [
    ("${device.attr.memory}", EQUALITIES + ORDERINGS, ["80 GiB", "80GB", "15360 MiB", "90 GB", "0.09 TiB", "16 GB"]),
    ("${device.model}", EQUALITIES + ORDERINGS, ["H100", "GH200", "T4", "A100"]),
    ("${device.model}", ["regexp"], ["H[12]00", "^H", "h100", "4$"]),
    ("${device.model}", SETS, ["H100", "T4,H100"]),
    ("${device.vendor}", EQUALITIES, ["nvidia", "amd"]),
    ("${device.type}", EQUALITIES, ["gpu", "fpga"]),
    ("${device.ids}", ["set_contains_any"], ["h100-0,h100-1", "t4-2,gh200-0", "t4-0,t4-3"]),
    ("${device.ids}", ["set_contains"], ["h100-0", "t4-0,t4-1"]),
    ("${device.attr.driver_version}", ["version", "semver"], [">= 550.54", "> 550.100", "< 600, > 535.104.5"]),
    ("${device.attr.driver_version}", EQUALITIES + ORDERINGS, ["550.54.15", "550.127.05", "60.1.1"]),
    ("${device.attr.memory}", PRESENCE, [""]),
    ("${device.attr.absent}", PRESENCE, [""]),
    ("${device.attr.absent}", EQUALITIES + ORDERINGS, ["1"]),
]
EXPRESSIONS = r"""1 + 2 * 3 - 4 / 8
(7 % 4) * -2
0.1 + 0.2
1e3
2 < 3 && !(2 >= 3) || false ? "a" : "b"
"1" == 1
[1, 2] == [1, 2]
"a\t\"b\" \u00e9 $${x} %%{y}"
"${meta.rack}-${NOMAD_ALLOC_INDEX_}" != ""
"%{ for i, x in ["a", "b"] }${i}=${x}%{ if i == 0 },%{ else }.%{ endif }%{ endfor }"
" a ${~ "b" ~} c "
[for k, v in {b = 1, a = 2} : "${k}${v}" if v > 0]
{for x in ["ab", "ac", "bc"] : substr(x, 0, 1) => x...}
[{a = 1}, {a = 2}][*].a
{a = {b = [4, 5]}}.a["b"].1
[abs(-2), ceil(1.2), floor(-1.2), max(1, 3, 2), min([4, 2]...), pow(2, 10)]
[chomp("a\n\n"), lower("AB"), upper("ab"), trimspace(" a "), trim("?!a!", "!?")]
[trimprefix("abc", "a"), trimsuffix("abc", "x"), replace("a.b.c", ".", "-"), indent(2, "a\nb")]
regex_replace("gpu-12", "(\\w+)-(\\d+)", "$2/$1")
format("%s-%03d %q %.2f %v%%", "a", 7, "b", 1.5, true)
formatlist("%s:%d", ["a", "b"], 80)
[split(",", "a,,b"), split("", "ab"), join("-", ["a"], ["b"]), strlen("héllo"), substr("hello", -3, 2)]
[compact(["a", ""]), concat([1], [2]), contains(["a"], "a"), distinct(["a", "b", "a"])]
[element(["a", "b"], 3), flatten([[1, [2]], 3]), keys({b = 1, a = 2}), values({b = 1, a = 2})]
[length([1, 2]), lookup({a = "x"}, "b", "y"), merge({a = 1}, {a = 2, b = 3}), zipmap(["a"], [1])]
[range(3), range(1, 8, 3), range(3, 0), slice([1, 2, 3], 1, 2), sort(["b", "a"])]
[base64encode("abcd"), parseint("ff", 16), setunion(["b"], ["a", "b"]), yamldecode("a: b"), strlen(uuidv4())]
[coalesce(null, "a"), coalescelist([], [1]), try({a = 1}.b, 2), can([1][3]), jsondecode("[1]")[0]]""".splitlines()


@pytest.fixture(scope="module")
def fleet(nomad):
    return describe_fleet(nomad)


def constraints(rng, rules, most, seen):
    text = ""
    for _ in range(rng.randint(0, most)):
        target, operators, values = rng.choice(rules)
        operator, value = rng.choice(operators), rng.choice(values)
        seen.add(operator)
        text += f'constraint {{\n attribute = "{target}"\n operator = "{operator}"\n value = "{value}"\n}}\n'
    return text


def job_for_each_node(rules, device):
    groups = "".join(
        f"""group "{name}" {{
          constraint {{\n attribute = "${{node.unique.name}}"\n value = "{name}"\n}}
          task "t" {{\n driver = "raw_exec"\n config {{ command = "/bin/true" }}\n resources {{\n{device}\n}}\n}}
        }}\n"""
        for name in META
    )
    return f'job "j" {{\n type = "batch"\n{rules}{groups}}}\n'


def test_the_same_nodes_are_feasible(allot, nomad, fleet):
    rng = random.Random(4)
    seen, splits, differences, total = set(), 0, [], 600
    for number in range(total):
        name = rng.choice(["gpu", "nvidia/gpu", "nvidia/gpu", "nvidia/gpu/H100", "nvidia//T4"])
        device = f'device "{name}" {{\n count = {rng.choice([1, 1, 2])}\n{constraints(rng, DEVICE_RULES, 2, seen)}}}'
        hcl = job_for_each_node(constraints(rng, NODE_RULES, 2 - number % 2, seen), device if number % 2 else "")
        job = parse(nomad, hcl)
        theirs = [node not in (call(nomad, "job/j/plan", {"Job": job})["FailedTGAllocs"] or {}) for node in META]
        for text in (hcl, json.dumps({"Job": job})):
            if [planned["placed"] for planned in allot.plan(fleet, allot.write("job", text))] != theirs:
                differences.append((theirs, " ".join(hcl.split("task")[0].split()), " ".join(device.split())))
        splits += len(set(theirs)) == 2
    assert differences == []
    assert seen == {*ORDERINGS, *EQUALITIES, *SETS, *PRESENCE, "version", "semver", "regexp"}
    assert splits > total * 0.3


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expressions_have_the_same_values(allot, nomad, expression):
    hcl = f"""job "j" {{\n task "t" {{\n driver = "raw_exec"\n config {{ command = "x" }}
      env {{\n VALUE = jsonencode({expression})
      TEXT = <<-END\n    a\n      ${{1 + 1}}\n\n    b\n    END\n}}\n}}\n}}"""
    theirs = parse(nomad, hcl)["TaskGroups"][0]["Tasks"][0]["Env"]
    ours = allot.convert(hcl)[0]["env"]
    assert (json.loads(ours["VALUE"]), ours["TEXT"]) == (json.loads(theirs["VALUE"]), theirs["TEXT"])


def test_nomads_own_json_of_a_job_converts_as_the_job_does(allot, nomad):
    hcl = (ROOT / "examples/formats/pair.nomad.hcl").read_text()
    assert allot.convert(json.dumps(parse(nomad, hcl))) == allot.convert(hcl)
    assert allot("convert", allot.write("job.json", json.dumps(parse(nomad, hcl)))).stderr == ""
