from datetime import timedelta
from fractions import Fraction
from pathlib import Path

import pytest
from allot import InputError, Job


@pytest.mark.parametrize(
    ("short", "full"),
    [
        (Job("x", cores=2, gpus=1), Job("x", cpus=2, devices="1 gpu")),
        (Job(gpus=2.0), Job(devices="2 gpu")),
        (Job(gpus=0), Job(devices="none")),
        (Job(gpus=0.29), Job(devices="0.29 gpu")),
        (Job(gpus=2 / 3), Job(devices="0.666 gpu")),
        (Job(gpus=Fraction(1, 4)), Job(devices="0.25 gpu")),
        (Job(Path("/my tools/run")), Job(["/my tools/run"])),
        (Job(("cat", Path("a"), b"b")), Job(["cat", "a", "b"])),
        (Job(array=range(0, 100, 10)), Job(array="0-90:10")),
        (Job(time=timedelta(minutes=1.5), memory=None), Job(time="90000ms")),
    ],
)
def test_short_forms(short, full):
    assert repr(short) == repr(full)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"cores": 1, "cpus": 1}, "'cores' is short for 'cpus'"),
        ({"gpus": 1, "devices": "tpu"}, "'gpus' is short for 'devices'"),
        *[({"gpus": gpus}, "gpus: expected a whole number") for gpus in (1.5, -1, 0.0001, float("inf"), "1")],
        ({"array": range(0)}, "array: .* is empty"),
        ({"command": print}, "command: a job cannot hold <built-in function print>"),
        ({"command": {"echo", "a"}}, "command: a job cannot hold"),
        ({"env": {"RATE": float("nan")}}, "env: a job cannot hold nan"),
    ],
)
def test_bad_descriptions_name_their_key(keys, cause):
    with pytest.raises(InputError, match=cause):
        Job(**keys)


def test_a_job_keeps_its_own_copy():
    env = {"SEED": 1}
    job = Job("x", env=env)
    env["SEED"] = 2
    assert repr(job) == "Job(command='x', env={'SEED': 1})"
