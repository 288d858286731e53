"""What ten times the input costs, for each way in which a file can grow."""

import json
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import ALLOT, check, print_table, scratch

SMALL, LARGE = 10_000, 100_000


@dataclass
class Input:
    what: str
    entry: str  # With # for its number.
    frame: str = "@"  # With @ for the entries.
    command: str = "convert"
    separator: str = ""

    def text(self, count: int) -> str:
        entries = self.separator.join(self.entry.replace("#", str(number)) for number in range(count))
        return self.frame.replace("@", entries)


NOMAD_TASK = 'task "t" {\ndriver = "exec"\nconfig { command = "x" }\n@\n}'
NOMAD_JOB = f'job "j" {{\ntype = "batch"\ngroup "g" {{\n{NOMAD_TASK}\n}}\n}}'
GPU = "{vendor: nvidia, type: gpu, count: 8}"
INPUTS = [
    Input("YAML documents", "---\n{name: j#, command: [x], devices: 2 gpu}\n"),
    Input("JSON lines", '{"name": "j#", "command": ["x"], "devices": "2 gpu"}\n'),
    Input("YAML keys", "  V#: x\n", "command: x\nenv:\n@"),
    Input("JSON keys", '"V#": "x",', '{"command": "x", "env": {@}}'),
    Input("YAML anchors and aliases", "- &a# x\n- *a#\n", "command:\n@"),
    Input("tests of a job", "- node.l# != x\n", "command: x\nrequire:\n@"),
    Input("ranges of an array", "#0", "command: x\narray: '@'", separator=","),
    Input("lines of `each`", "#,x\n", "N,M\n@", "plan --fleet {fleet} --each {}"),
    Input("columns of `each`", "V#", "@\n@\n", "plan --fleet {fleet} --each {}", ","),
    Input("nodes", f"- {{name: n#, cpus: 8, devices: [{GPU}]}}\n", "nodes:\n@", "plan --fleet {} -d gpu"),
    Input("attributes of a node", "a#: x,", "nodes: [{name: n, cpus: 1, attributes: {@}}]", "plan --fleet {} -d none"),
    Input("HCL attributes", 'V# = "${upper("x")}"\n', NOMAD_JOB.replace("@", "env {\n@}")),
    Input("HCL variables", 'variable "v#" { default = # }\n', "@" + NOMAD_JOB.replace("@", "")),
    Input("HCL locals", "l# = #\n", "locals {\n@}\n" + NOMAD_JOB.replace("@", "")),
    Input("RADICAL-Pilot tasks", json.dumps({"uid": "t.#", "executable": "x", "ranks": 1}), "[@]", separator=","),
    Input(
        "jobs of a trace",
        '{"arrival": "#s", "duration": "30s", "devices": "gpu"}\n',
        command="simulate --fleet {fleet} {}",
    ),
]


def cost(each: Input, count: int, directory: Path) -> tuple[float, float]:
    """Seconds of CPU and MiB at the peak, the least of three runs."""
    file, fleet, report = directory / "input", directory / "fleet", directory / "report"
    file.write_text(each.text(count))
    fleet.write_text(f"nodes: [{{name: n, count: 8, cpus: 8, devices: [{GPU}]}}]")
    words = (each.command if "{}" in each.command else each.command + " {}").format(file, fleet=fleet).split()

    def once() -> tuple[float, float]:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        # A child of Python's would report Python's own peak.
        done = subprocess.run(["time", "-f", "%M", "-o", str(report), str(ALLOT), *words], capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        check(done.returncode == 0 and done.stdout, f"{each.what}: {done.stderr[:300]!r}")
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, int(report.read_text()) / 1024

    return min(once() for _ in range(3))


def run() -> None:
    def row(each: Input) -> list[str]:
        with scratch() as directory:
            (small_time, small_memory), (time, memory) = (cost(each, count, directory) for count in (SMALL, LARGE))
        return [each.what, f"{time:.2f}", f"{time / small_time:.1f}", f"{memory:.0f}", f"{memory / small_memory:.1f}"]

    heads = [f"{LARGE:,} of", "CPU seconds", f"Times {SMALL:,}", "MiB", f"Times {SMALL:,}"]
    print_table("Large inputs", heads, map(row, INPUTS))
