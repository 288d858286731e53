"""What holds for every format: samples, conversion, losses, and files as people save them."""

import json
import re

import pytest
import yaml
from driver import ALL_SAMPLES, ROOT

FLEET = (ROOT / "tests/acceptance/fleets/mixed.yaml").read_text()
EXAMPLES = sorted((ROOT / "examples/formats").iterdir())
FOLDERS = ["nomad", "wmcore", "openpai", "hived", "radical-pilot"]
SAMPLES = [path for folder in FOLDERS for path in sorted((ALL_SAMPLES / folder).glob("*")) if path.stem != "LICENSE"]
TEMPLATE = "ai4os-module-template.hcl"
PROBES = ["{devices: 1 any}", "{devices: '2 gpu, linked'}", "{devices: 4 any, ranks: 2}", "{cpus: 20, memory: 30GiB}"]


def name_of(path):
    return path.name


def test_the_public_samples_are_here():
    if not SAMPLES:
        pytest.skip("the public samples are not here")
    assert {path.parent.name for path in SAMPLES} == set(FOLDERS)


@pytest.mark.parametrize("path", SAMPLES + EXAMPLES, ids=name_of)
def test_a_converted_file_plans_as_its_source(allot, path):
    if path.name == TEMPLATE:
        assert re.search(f"{TEMPLATE}:12: .*not been filled in", allot("convert", path, code=2).stderr)
        return
    printed = allot("convert", path).stdout
    documents = list(yaml.safe_load_all(printed))
    converted = allot.write("converted.yaml", printed)
    if "engine" in documents[0]:
        assert len(documents) == path.read_text().count('"resource_manager"')
    elif "nodes" in documents[0]:
        probes = allot.write("probes.yaml", "\n---\n".join(PROBES))
        assert allot.plan(printed, probes) == allot.plan(path.read_text(), probes)
    else:
        assert allot.plan(FLEET, converted) == allot.plan(FLEET, path)
        assert allot.plan(FLEET, allot.write("as.json", allot("convert", "--json", path).stdout)) == allot.plan(
            FLEET, path
        )


SAVED = {
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": lambda text: text.rstrip().encode(),
    "comments": lambda text: ("# A note.\n" + text.replace("\n", "\n  # Another.\n", 3)).encode(),
}


@pytest.mark.parametrize("path", EXAMPLES, ids=name_of)
def test_files_as_people_save_them(allot, path):
    text = path.read_text()
    clean = allot.convert(text)
    for name, save in SAVED.items():
        (allot.directory / "saved").write_bytes(save(text))
        assert list(yaml.safe_load_all(allot("convert", "saved").stdout)) == clean, name
    quoted = re.sub(r'(?m)((?:"\w+":|cpu +=|count +=|cpu:|gpu:) )([\d.]+)', r'\1"\2"', text)
    assert allot.convert(quoted) == clean
    if path.suffix == ".yaml":
        assert "indent with spaces" in allot.refusal(text.replace("  ", "\t"))
        assert "no-break spaces" in allot.refusal(text.replace(": ", ":\u00a0", 1))
        assert "backticks" in allot.refusal(f"```yaml\n{text}```\n")
    else:
        assert allot.convert(text.replace("  ", "\t")) == clean
    if path.suffix == ".json":
        assert allot.convert(re.sub(r'"\w+":', lambda key: key[0].upper(), text)) == clean


def test_a_loss_warns_in_plan_and_convert_and_stops_a_run(allot):
    job = allot.write("task.json", '{"executable": "true",\n "input_staging": ["a.dat"]}')
    said = "task.json:2: 'input_staging' cannot be honoured"
    assert said in allot("plan", job).stderr
    converted = allot("convert", job)
    assert said in converted.stderr
    assert f"# {said}" in converted.stdout
    assert said in allot("submit", job, code=2).stderr
    assert said in allot("run", job, code=125).stderr
    assert said in allot("run", "--lossy", job).stderr


def test_the_format_can_be_named_and_the_wrong_kind_of_file_is_named(allot):
    job = allot.write("job.json", '{"ranks": 2, "cores": 4}')
    assert "unknown job key 'cores'" in allot("plan", job, code=2).stderr
    assert len(allot.plan(FLEET, "--format", "radical-pilot", job)[0]["tasks"]) == 2
    assert "did you mean 'nomad'?" in allot("plan", "--format", "nomand", job, code=2).stderr
    assert "holds a fleet, not jobs" in allot("submit", allot.write("fleet.yaml", FLEET), code=2).stderr
    assert "holds jobs, not a fleet" in allot("plan", "--fleet", EXAMPLES[0], "-d", "gpu", code=2).stderr
    assert "no file has a variable 'x'" in allot("plan", "--var", "x=1", EXAMPLES[0], code=2).stderr


def test_users_text_survives_conversion(allot):
    words = ["", " a ", "null", "1.10", "a: b", "#c", "'\"", "x\ny\n", "\x1b\x7f\u2028", "*", "`id`", "$(id)"]
    source = allot.write("task.json", json.dumps({"executable": "printf", "arguments": ["%s\\0", *words]}))
    converted = allot.write("job.yaml", allot("convert", source).stdout)
    assert allot("run", converted).stdout.split("\0") == [*words, ""]


def test_run_takes_several_jobs_in_their_order_and_stops_at_a_failure(box):
    jobs = "{name: a, command: 'sleep 0.1; echo a'}\n---\n{name: b, after: a, command: 'echo b; exit 3'}\n---\n"
    jobs += "{after: b, command: 'echo c'}\n---\n{command: 'sleep 600'}"
    assert box("run", box.write("jobs.yaml", jobs), code=3).stdout == "a\nb\n"
    assert box("wait", "1", "2", "3", code=1)
