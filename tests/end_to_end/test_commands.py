"""The commands that submit, follow and explain."""

import json
import subprocess
import sys

import pytest
from driver import ONE_GPU, PATIENCE, PROGRAM, ROOT, TWO_BOXES, UNTIL_GO, eventually

SHOWING = [
    "submit",
    "plan",
    "jobs",
    "tasks",
    "status",
    "why",
    "logs",
    "wait",
    "cancel",
    "retry",
    "scale",
    "nodes",
    "devices",
]
HARDWARE = ["devices drain", "devices restore", "doctor", "cdi"]
TENANT = [f"tenant {word}" for word in ("list", "set", "apply", "remove")]
CLUSTER = [
    "agent",
    "nodes drain",
    "nodes remove",
    "pilot add",
    "pilot list",
    "pilot remove",
    "token create",
    "token revoke",
]
SERVER = ["server start", "server stop", "server restart", "server status"]


def test_acceptance_cases():
    done = subprocess.run([sys.executable, ROOT / "tests/acceptance/check", PROGRAM], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "command", ["run", "convert", "export", "usage", "simulate", *TENANT, *CLUSTER, *SHOWING, *HARDWARE, *SERVER]
)
def test_every_command_has_help_and_a_place_in_the_manual(allot, command):
    text = allot(*command.split(), "--help").stdout
    assert f"Usage: allot {command}" in text
    assert ("--json" in text) == (command not in ("run", "agent"))
    assert f"  {command} " in allot("--help").stdout
    assert f"`{command}" in (ROOT / "docs/commands.md").read_text()
    assert not allot.home.exists()


def test_slips_of_the_finger_get_the_likely_fix(allot):
    assert "did you mean 'status'" in allot("stauts", code=2).stderr
    assert "did you mean '--devices'" in allot("submit", "--device", "gpu", "--", "true", code=2).stderr
    assert "needs ID" in allot("why", code=2).stderr
    assert "not an id" in allot("why", "train", code=2).stderr
    assert "did you mean 'failed'" in allot("jobs", "--state", "faild", code=2).stderr


@pytest.mark.parametrize("command", ["tasks", "status", "why", "logs", "wait", "cancel", "retry"])
def test_an_unknown_id_is_bad_input(box, command):
    box.submit("true")
    assert "no job 99" in box(command, "99", code=2).stderr
    assert "no task 5" in box(command, "1.5", code=2).stderr


@pytest.mark.parametrize(
    ("mistake", "words"), [("memroy: 1GB", "'memory'"), ("after: [99]", "no job '99'"), ("devices: gpu,", "")]
)
def test_one_bad_job_queues_none(box, mistake, words):
    error = box("submit", box.write("jobs.yaml", f"command: a\n---\ncommand: b\n{mistake}"), code=2)
    assert error.stdout == ""
    assert "jobs.yaml:4" in error.stderr
    assert words in error.stderr
    assert box.json("jobs")["jobs"] == []


def test_submit_prints_only_ids_and_warns_of_what_cannot_fit(box):
    lines = [{"command": "true"}, {"command": "true", "devices": "gpu, memory >= 200GiB"}]
    done = box("submit", "-", input="\n".join(map(json.dumps, lines)))
    assert done.stdout == "1\n2\n"
    assert "job 2 is queued, but nothing known could ever fit it" in done.stderr
    assert "24GiB" in done.stderr
    assert box.json("submit", "-", input="command: 'true'")["jobs"] == [{"id": "3", "name": "true"}]


def test_jobs_lists_the_recent_and_all_that_have_not_ended(box):
    waiting = box.submit(UNTIL_GO, "--name", "patient")
    box("wait", *box.submit_file("{command: 'true', output: none}\n---\n" * 1100).split())
    table = box("jobs").stdout.splitlines()
    assert len(table) == 22
    assert table[1].split()[:3] == [waiting, "patient", "running"]
    assert [job["id"] for job in box.json("jobs")["jobs"]] == [str(number) for number in range(1, 1102)]
    assert [job["id"] for job in box.json("jobs", "--state", "running")["jobs"]] == [waiting]


def test_status_and_tasks_tell_what_became_of_each(box):
    job = box.submit("exit $((ALLOT_TASK % 2 * 3))", "--array", "0-3", "-d", "2 gpu else gpu")
    assert "2 of 4 tasks failed" in box("wait", job, code=1).stdout
    status = box.json("status", job)
    assert (status["id"], status["state"]) == (job, "failed")
    assert status["tasks"] == {"queued": 0, "running": 0, "succeeded": 2, "failed": 2, "cancelled": 0}
    failed = [(t["id"], t["node"], t["option"], t["exit_code"]) for t in box.tasks(job, "--state", "failed")]
    assert failed == [("1.1", "box", 2, 3), ("1.3", "box", 2, 3)]
    assert box.state("1.2") == "succeeded"
    box("wait", "1.2")


def test_tasks_lists_a_long_array_whole(box):
    job = box.submit("true", "--array", "1-2500", "-d", "9 gpu")
    assert [task["index"] for task in box.tasks(job)] == list(range(1, 2501))


def test_logs_follow_until_the_end_and_tell_the_channels_apart(box):
    job = box.submit(f"echo first; {UNTIL_GO}; echo second >&2")
    follower = box.start("logs", "-f", job)
    assert follower.stdout.readline() == "first\n"
    box.write("go")
    assert follower.communicate(timeout=PATIENCE)[0] == "second\n"
    assert box("logs", job, "--stdout").stdout == "first\n"
    assert box("logs", job, "--stderr").stdout == "second\n"
    assert box.json("logs", job) == {"logs": [{"task": "1.0", "attempt": 1, "text": "first\nsecond\n"}]}


def test_wait_can_give_up(box):
    job = box.submit(UNTIL_GO)
    assert "is running" in box("wait", job, "--timeout", "100ms", code=1).stdout
    assert box.state(job) == "running"


def test_cancel_takes_tasks_or_jobs(box):
    job = box.submit(UNTIL_GO, "-d", "gpu", "--array", "0-3")
    box("cancel", f"{job}.0", f"{job}.2")
    box("cancel", job, "99", code=2)
    eventually(lambda: [task["state"] for task in box.tasks(job)] == ["cancelled", "running", "cancelled", "queued"])
    box("cancel", job)
    box("wait", job, code=1)
    assert box.json("status", job)["tasks"]["cancelled"] == 4


def test_retry_reruns_only_what_failed_and_takes_new_resources(box):
    job = box.submit("echo $ALLOT_TASK >> ran; [ $ALLOT_TASK = 0 ] || [ $ALLOT_DEVICE_COUNT = 1 ]", "--array", "0-2")
    box("wait", job, code=1)
    box("retry", job, "-d", "gpu, memory >= 5", code=2)
    box("retry", f"{job}.1", "-d", "gpu")
    box("wait", job, code=1)
    assert [task["state"] for task in box.tasks(job)] == ["succeeded", "succeeded", "failed"]
    box("retry", job)
    box("wait", job)
    assert sorted(box.lines("ran")) == ["0", "1", "1", "2", "2"]
    assert "nothing" in box("retry", job, code=1).stderr


def test_why_goes_through_each_option(box):
    holder = box.submit(UNTIL_GO, "-d", "gpu")
    job = box.submit("true", "-d", "gpu, memory >= 40GiB else gpu")
    never, busy = box.json("why", job)["options"]
    assert (never["verdict"], never["wanted"]) == ("never", "1 gpu, memory >= 40GiB")
    assert "24GiB" in never["findings"][0]["offered"]
    assert (busy["verdict"], busy["findings"][0]["held_by"]) == ("busy", f"job {holder}")
    assert "first in line" in box("why", job).stdout
    assert "is running" in box("why", holder).stdout


def test_plan_on_a_server_sees_what_runs_and_changes_nothing(box):
    assert box.json("plan", "-d", "gpu")["jobs"][0]["reasons"] == []
    box.submit(UNTIL_GO, "-d", "gpu")
    planned = box.json("plan", "-d", "gpu else none")["jobs"][0]
    assert planned["tasks"][0]["option"] == 2
    assert "held by job 1" in planned["reasons"][0]
    assert "is not placed" in box("plan", "-d", "gpu", code=1).stdout
    assert len(box.json("jobs")["jobs"]) == 1


def test_plan_on_a_file_needs_no_server(allot):
    assert "gets option 1 on box" in allot("plan", "--fleet", allot.write("fleet", ONE_GPU), "-d", "gpu").stdout
    assert not allot.home.exists()


def test_listings_show_holders_and_mark_a_rehearsal(allot):
    allot.rehearse(TWO_BOXES)
    job = allot.submit(UNTIL_GO, "-d", "0.25 gpu")
    devices = allot.json("devices")["devices"]
    assert [(device["reserved"], device["held_by"]) for device in devices] == [(0.25, [job]), *[(0, [])] * 3]
    assert all(device["declared"] for device in devices)
    assert [(node["name"], node["free_cpus"]) for node in allot.json("nodes")["nodes"]] == [
        ("box-0", 63),
        ("box-1", 64),
    ]
    for command in ("nodes", "devices"):
        assert all("declared" in row for row in allot(command).stdout.splitlines()[1:])


def test_users_text_cannot_steer_a_terminal(box):
    name = "a\x1b[2J\n'; DROP TABLE jobs; --"
    job = box.submit("echo '\x1b[1m'", "--name", name, "-d", "gpu, model == '\x1b[0m'")
    for command in (["jobs"], ["status", job], ["why", job], ["cancel", job]):
        assert "\x1b" not in box(*command).stdout
    assert box.json("status", job)["name"] == name


@pytest.mark.parametrize("example", sorted(path.name for path in (ROOT / "examples/jobs").glob("*.yaml")))
def test_the_examples_run(allot, example):
    allot("server", "start", "--rehearse", str(ROOT / "examples/fleet.yaml"))
    jobs = allot("submit", str(ROOT / "examples/jobs" / example)).stdout.split()
    assert all(allot.output(job) for job in jobs)
