"""What the tests of `export` on real engines share: generated requests, and the comparison with `plan`."""

import json
import random

from driver import HOSTILE_WORDS

ORDERINGS = ["<", "<=", ">", ">="]
COMPARISONS = ["==", "!=", "in", *ORDERINGS]
WORDS = ["==", "!=", "in"]
PRESENCE = ["exists", "missing"]
OPERATORS = {*COMPARISONS, *PRESENCE, "~", "has"}
DEVICE_TESTS = [
    ("memory", COMPARISONS, ["80GiB", "80GB", "15360MiB", "90GB", "96GiB", "16GB", "85899345921B"]),
    ("memory", PRESENCE, []),
    ("model", WORDS, ["H100", "gh200", "T4", "H200", "B200"]),
    ("model", ["~"], ["H[12]00", "t4$", "^x"]),
    ("capability", COMPARISONS, ["7.5", "8.0", "8.10", "9", "9.0.1", "10.0"]),
    ("cuda", COMPARISONS, ["11.8", "12", "12.4", "12.9", "12.10"]),
    ("runtimes", ["has", "has", "in", "==", "!="], ["11.8", "12", "12.2", "12.4", "12.9"]),
    ("driver", COMPARISONS + PRESENCE, ["520.61.5", "550.54.15", "550.100", "580.120.0", "60.1.1"]),
    ("vendor", WORDS, ["nvidia", "amd"]),
    ("absent", COMPARISONS + PRESENCE, ["1"]),
]
NODE_TESTS = [
    ("node.rack", WORDS + PRESENCE + ["has"], ["r1", "R2", "r10", "r3"]),
    ("node.rack", ["~"], ["^r1", "2$"]),
    ("node.level", COMPARISONS, ["9", "10", "2.5", "50", "0"]),
    ("node.tool", COMPARISONS, ["1.9.0", "1.10.0", "1.2.0", "2.0.0"]),
    ("node.tags", ["has", "in", *PRESENCE], ["ssd", "fast", "IB", "hdd"]),
    ("node.absent", COMPARISONS + PRESENCE, ["1"]),
]


class Requests:
    """Seeded, and keeps count of those that were exported."""

    def __init__(self, seed, node_tests=NODE_TESTS, device_tests=DEVICE_TESTS):
        self.rng = random.Random(seed)
        self.node_tests, self.device_tests = node_tests, device_tests
        self.operators, self.seen = set(), set()
        self.total = self.splits = self.refused = 0
        self.differences = []

    def test(self, table):
        attribute, operators, values = self.rng.choice(table)
        operator = self.rng.choice(operators)
        self.operators.add(operator)
        if operator in PRESENCE:
            return f"{attribute} {operator}"
        if operator in ("in", "has"):
            value = f"[{', '.join(self.rng.sample(values, min(len(values), self.rng.randint(1, 2))))}]"
        else:
            value = json.dumps(self.rng.choice(values))
        return f"{attribute} {operator} {value}{' or missing' * (self.rng.random() < 0.1)}"

    def need(self):
        name = self.rng.choice(["gpu", "nvidia/gpu"])
        tests = [self.test(self.device_tests) for _ in range(self.rng.randint(0, 2))]
        return ", ".join([f"{self.rng.choice([1, 1, 2])} {name}", *tests])

    def flags(self, options=1, none=True):
        self.operators = set()
        needs = [self.need() if self.rng.random() < 0.8 or not none else "none" for _ in range(options)]
        required = [self.test(self.node_tests) for _ in range(self.rng.choice([0, 0, 1, 1 + (needs[0] == "none")]))]
        return ["-d", " else ".join(needs), *(word for test in required for word in ("--require", test))]

    def export(self, allot, *flags):
        """None if it is refused."""
        done = allot("export", *flags, "--", "true", code=None)
        assert done.returncode == 0 or "cannot be said" in done.stderr, (flags, done.stderr)
        self.refused += done.returncode != 0
        return done.stdout or None

    def compare(self, allot, nodes, flags, theirs):
        """`theirs` has the option that the engine takes on each node, or None."""
        ours = {}
        for node in nodes:
            (planned,) = allot.plan(json.dumps({"nodes": [node]}), *flags)
            ours[node["name"]] = planned["tasks"][0]["option"] if planned["placed"] else None
        if ours != theirs:
            self.differences.append((flags, {"allot": ours, "engine": theirs}))
        self.total += 1
        self.splits += len({option is None for option in ours.values()}) == 2
        self.seen |= self.operators

    def conclude(self):
        print(f"{self.total} requests, {self.splits} split the fleet, {self.refused} more were refused")
        assert self.differences == []
        assert self.seen == OPERATORS
        assert self.splits >= 0.3 * self.total


def gpus(model, count, mebibytes, **more):
    return [{"vendor": "nvidia", "type": "gpu", "model": model, "count": count, "memory": f"{mebibytes}MiB", **more}]


def node(name, devices, **attributes):
    return {"name": name, "cpus": 4, "memory": "8GiB", "attributes": attributes, "devices": devices}


def check_text_arrives(run):
    """`run` takes a job and gives what it printed. Some words make an engine's writer turn to a script, and so each
    also goes without those."""
    show = ["/bin/sh", "-c", 'printenv WORD INDEX; printf "<%s>" "$@"', "sh"]
    plain = [word for word in HOSTILE_WORDS if not any(sign in word for sign in ("{", "$$", "\n", "\r", "\t"))]
    for words in (HOSTILE_WORDS, [word for word in plain if not word.endswith("$")]):
        value = " ".join(words)
        job = {"name": "text", "command": [*show, *words], "env": {"WORD": value, "INDEX": "<${ALLOT_TASK}>"}}
        assert run(job) == f"{value}\n<0>\n" + "".join(f"<{word}>" for word in words)
