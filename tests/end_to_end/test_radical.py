import json

import pytest
from driver import ROOT

FLEET = (ROOT / "tests/acceptance/fleets/mixed.yaml").read_text()
MACHINES = """{
  "big": {
    "default_schema": "remote",
    "schemas": {"remote": {"job_manager_endpoint": "slurm+ssh://login.example.org/"}},
    "resource_manager": "SLURM", "default_queue": "gpu:high",
  # "default_queue": "debug",
    "pre_bootstrap_0": ["module load cuda # 12"], "default_remote_workdir": "/work/%(pd.PROJECT)s",
    "cores_per_node": 64, "gpus_per_node": 8, "mem_per_node": 2048, "task_pre_exec": ["date"],
    "system_architecture": {"smt": 2, "blocked_cores": [0, 8], "options": ["nvme", "ib"], "gpu": "MI250X"}
  }
}"""


def test_an_ensemble_runs_in_a_rehearsal(allot):
    allot.rehearse(FLEET)
    prepare, simulate = allot("submit", ROOT / "examples/formats/ensemble.radical.json").stdout.split()
    assert allot.output(prepare) == "prepared\n"
    allot("wait", simulate)
    assert allot("logs", f"{simulate}.3").stdout == "rank 3 of 4\n"
    assert len({device for task in allot.tasks(simulate) for device in task["devices"]}) == 2


def test_lines_around_the_executable_and_its_files(box):
    task = {
        "executable": "sh",
        "arguments": ["-c", "echo $WORD $OMP_NUM_THREADS; exit 4"],
        "pre_exec": ["WORD=all", {"1": "WORD=one"}],
        "post_exec": "echo after >> out.$RP_RANK",
        "stdout": "out.${RP_RANK}",
        "ranks": 2,
        "cores_per_rank": 3,
        "threading_type": "OpenMP",
    }
    box("run", "--fail-after", "2", box.write("task.json", json.dumps(task)), code=4)
    assert [box.lines("out.0"), box.lines("out.1")] == [["all 3", "after"], ["one 3", "after"]]


@pytest.mark.parametrize(
    ("fields", "meaning"),
    [
        ("cores: 4, gpus: 2", {"cpus": 4, "devices": "2 gpu", "ranks": None}),
        ("cores: 4, gpus: 2, mpi: true", {"cpus": 1, "devices": "0.5 gpu", "ranks": 4}),
        ("cpu_processes: 2, ranks: 3, cpu_threads: 4, gpu_processes: 1", {"cpus": 4, "devices": "1 gpu", "ranks": 2}),
        ("cpu_processes: 0, ranks: 3, gpus_per_rank: 0.0", {"devices": None, "ranks": 3}),
        ("gpus_per_rank: 0.3333333, gpu_process_type: CUDA", {"devices": "0.333 nvidia/gpu"}),
        ("gpus_per_rank: 5E-01, ranks: 2.0", {"devices": "0.5 gpu", "ranks": 2}),
        ("mem_per_process: 512, timeout: 1.5, priority: 2", {"memory": "512MiB", "time": "1.5s", "priority": 2}),
    ],
)
def test_old_and_new_names(allot, fields, meaning):
    (job,) = allot.convert(f"{{executable: x, {fields}}}")
    assert {key: job.get(key) for key in meaning} == meaning


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("gpus_per_rank: 1.5", "must be a whole number"),
        ("gpus: 1, gpu_type: Metal", "use 'CUDA' or 'ROCm'"),
        ("ranks: -1", "ranks: '-1' is out of range"),
        ("ranks: 3, cores: 4", "write 'cores_per_rank'"),
        ("mode: task.function", "allot runs executables"),
    ],
)
def test_bad_tasks_name_the_cause(allot, fields, said):
    assert said in allot.refusal(f"{{executable: x, {fields}}}")


def test_a_machine_becomes_a_site(allot):
    said = allot("convert", allot.write("resource_lab.json", MACHINES))
    assert "name: lab.big" in said.stdout
    assert ["needs --var project=VALUE" in said.stderr, "'task_pre_exec'" in said.stderr] == [True, True]
    assert allot.convert(MACHINES, "--var", "project=abc", "--default-device", "amd/gpu") == [
        {
            "name": "big",
            "engine": "slurm",
            "host": "login.example.org",
            "queue": "gpu",
            "account": "abc",
            "setup": ["module load cuda # 12"],
            "workdir": "/work/ABC",
            "nodes": [
                {
                    "name": "big",
                    "cpus": 126,
                    "memory": "2GiB",
                    "devices": [{"vendor": "amd", "type": "gpu", "model": "MI250X", "count": 8}],
                    "engine_args": ["--qos=high", "--constraint=nvme&ib"],
                }
            ],
        }
    ]
