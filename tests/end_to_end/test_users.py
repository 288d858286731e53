"""A server that several real accounts share. They are ones that every Debian has."""

import csv
import json
import operator
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from driver import BUILD, ONE_GPU, PROGRAM, SANITIZED, UNTIL_GO, Allot, eventually
from test_api import sign_in

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other accounts")
ALICE, BOB = "daemon", "games"


class Person(Allot):
    def __init__(self, name, place):
        account = pwd.getpwnam(name)
        (place / name).mkdir(mode=0o700)
        os.chown(place / name, account.pw_uid, account.pw_gid)
        super().__init__(place / name, ["setpriv", f"--reuid={name}", f"--regid={account.pw_gid}", "--init-groups"])
        self.program = str(place / "allot")
        self.env.update(ALLOT_SERVER=f"unix://{place}/socket", PATH="/usr/bin:/bin", LD_LIBRARY_PATH="")

    def argv(self, *args):
        return [*self.prefix, self.program, *args]


@pytest.fixture
def place():
    """One that other accounts can enter, with a program that they can run."""
    path = Path(tempfile.mkdtemp())
    path.chmod(0o1777)
    shutil.copy(PROGRAM, path)
    yield path
    shutil.rmtree(path)


@pytest.fixture
def people(place, allot):
    everyone = Person(ALICE, place), Person(BOB, place)
    yield everyone
    for person in everyone:
        person.write("go")
        for child in person.children:
            child.terminate()
            child.wait()


@pytest.fixture
def shared(allot, place, people):
    allot.rehearse(ONE_GPU, "--share", place / "socket")
    return people


def test_a_task_runs_as_its_submitter_and_opens_files_as_that_account(allot, shared):
    alice, bob = shared
    expected = subprocess.check_output([*alice.prefix, "id"], text=True)
    assert alice.shell("id; touch made; echo ok >/dev/stderr").stdout == expected
    assert (alice.directory / "made").owner() == ALICE
    assert alice.shell("grep -c '^Cap[EP].*0000000000000000' /proc/self/status").stdout == "2\n"

    assert "Permission denied" in bob("run", "--workdir", alice.directory, "--", "true", code=125).stderr
    assert "Permission denied" in bob.shell(f"cat {allot.home}/state.sqlite", code=1).stderr
    (allot.directory / allot.write("private", "#!/bin/sh\nid")).chmod(0o700)
    assert bob("run", "--", allot.directory / "private", code=None).returncode in (126, 127)


def test_a_task_has_the_home_of_the_account_that_it_runs_as(allot, place, people):
    alice, _ = people
    status = allot.json(
        "server",
        "start",
        "--rehearse",
        allot.write("f", ONE_GPU),
        "--share",
        place / "socket",
        "--listen",
        "127.0.0.1:0",
    )
    token = allot("token", "create", BOB, "--role", "user").stdout.strip()
    alice.env.update(HOME="/chosen", USER=ALICE, LOGNAME=ALICE, XDG_CACHE_HOME="/chosen/cache")
    script, flags = "echo $HOME $USER $LOGNAME $XDG_CACHE_HOME", ("--workdir", "/")
    assert alice.shell(script, *flags).stdout.split() == ["/chosen", ALICE, ALICE, "/chosen/cache"]
    alice.env.update(ALLOT_SERVER=status["url"], ALLOT_TOKEN=token)
    assert alice.shell(script, *flags).stdout.split() == [pwd.getpwnam(BOB).pw_dir, BOB, BOB]


def test_only_those_whom_an_admin_allows_may_lift_masks(allot, place, people):
    alice, bob = people
    allot.rehearse(ONE_GPU, "--share", place / "socket", "--unfenced", BOB)
    script, flags = "echo [$CUDA_VISIBLE_DEVICES]; [ -e go ]", ("-e", "CUDA_VISIBLE_DEVICES=0")
    refused = alice.shell(script, *flags, code=1)
    assert (refused.stdout, "--unfenced" in refused.stderr) == ("[]\n", True)
    assert [each.shell(script, *flags, code=1).stdout for each in (bob, allot)] == ["[0]\n"] * 2
    alice.write("go")
    alice("retry", "1", *flags)
    assert alice.output("1") == "[]\n" * 2


def test_nobody_reads_or_changes_anothers_job(allot, shared):
    alice, bob = shared
    job = alice.submit(f"echo secret; {UNTIL_GO}", "--restart", "always", "-e", "KEY=secret")
    eventually(lambda: alice("logs", job).stdout == "secret\n")
    for command in (["logs", job], ["logs", f"{job}.0"], ["cancel", job], ["retry", job], ["scale", job, "0"]):
        assert f"job {job} is {ALICE}'s" in bob(*command, code=1).stderr
    for command in (["jobs"], ["status", job], ["tasks", job], ["why", job], ["nodes"], ["server", "status"]):
        assert "secret" not in bob(*command, "--json").stdout
    assert [(each["user"], each["state"]) for each in bob.json("jobs")["jobs"]] == [(ALICE, "running")]
    assert "secret" in alice("status", job).stdout
    assert allot("logs", job).stdout == "secret\n"
    allot("cancel", job)


def test_a_submissions_key_is_its_users_own(place, shared):
    body = json.dumps({"key": "nightly", "jobs": [{"job": {"command": "true"}}], "context": {"directory": "/"}})
    script = f"""import socket, sys
s = socket.socket(socket.AF_UNIX); s.connect("{place}/socket"); body = sys.argv[1]
s.sendall(f"POST /api/v1/jobs HTTP/1.0\\r\\nContent-Length: {{len(body)}}\\r\\n\\r\\n{{body}}".encode())
print(s.recv(9999).decode().partition("\\r\\n\\r\\n")[2])"""
    answers = [
        subprocess.check_output([*each.prefix, "/usr/bin/python3", "-c", script, body], cwd="/") for each in shared * 2
    ]
    assert [json.loads(answer)["jobs"][0]["id"] for answer in answers] == ["1", "2", "1", "2"]


def test_only_an_admin_runs_the_server(allot, place, shared):
    alice, bob = shared
    site = bob.write("site.yaml", "{name: s, engine: slurm, login: [id], nodes: [{name: n}]}")
    for command in (
        ["server", "stop"],
        ["token", "create"],
        ["token", "list"],
        ["tenant", "set", "mine", "--cells", "1"],
        ["tenant", "remove", "mine"],
        ["nodes", "drain", "box"],
        ["devices", "drain", "0"],
        ["pilot", "add", site],
        ["submit", "--site", site, "--direct", "--", "true"],
        ["agent", "--rehearse", bob.write("fleet.yaml", ONE_GPU), "--name", "box"],
    ):
        assert "admin" in bob(*command, code=1).stderr, command
    allot("server", "restart", "--rehearse", "fleet.yaml", "--share", place / "socket", "--admins", f"@{ALICE}")
    alice("nodes", "drain", "box")
    bob("nodes", "restore", "box", code=1)


def test_a_session_loses_the_rights_that_a_restart_takes_away(allot, place, people):
    allot.rehearse(ONE_GPU, "--share", place / "socket", "--admins", ALICE)
    portal, _ = sign_in(people[0])
    assert portal("overview")["role"] == "admin"
    allot("server", "restart", "--rehearse", "fleet.yaml", "--share", place / "socket", "--admins", BOB)
    assert portal("overview")["role"] == "user"


def test_a_token_stands_for_an_account_until_it_is_revoked(allot, people):
    alice, bob = people
    allot.rehearse(ONE_GPU, "--listen", "127.0.0.1:0")
    token = allot("token", "create", "laptop", "--role", "user", "--user", ALICE).stdout.strip()
    alice.env.update(ALLOT_SERVER=allot.json("server", "status")["url"], ALLOT_TOKEN=token)
    assert alice.shell("id -un").stdout == f"{ALICE}\n"
    assert [(each["name"], each["role"], each["user"]) for each in allot.json("token", "list")["tokens"]] == [
        ("laptop", "user", ALICE)
    ]
    assert "is root's" in alice("cancel", allot.submit("true"), code=1).stderr
    assert "admin" in alice("token", "create", code=1).stderr
    allot("token", "revoke", "laptop")
    assert "revoked" in alice("jobs", code=1).stderr

    alice.env["ALLOT_TOKEN"] = allot("token", "create", "no-such-account", "--role", "user").stdout.strip()
    assert "has no account 'no-such-account'" in alice.shell("id", code=125).stderr


def test_an_agent_that_is_not_root_runs_only_its_owners_tasks(allot, place, people):
    alice, bob = people
    status = allot.listen("--share", place / "socket")
    env = {**bob.env, "ALLOT_TOKEN": allot("token", "create", "--role", "agent").stdout}
    command = ["agent", status["url"], "--rehearse", bob.write("fleet.yaml", ONE_GPU)]
    agent = bob.start(*command, env=env)
    eventually(lambda: bob("plan", "-d", "gpu", code=None).returncode == 0)
    assert bob.shell("id -un").stdout == f"{BOB}\n"
    for other in (alice, allot):
        assert f"box: runs only the tasks of {BOB}" in other.shell("id", code=125).stderr
    assert alice("plan", "-d", "gpu", code=1).stdout

    job = alice.submit("id -un", "--workdir", "/")
    agent.terminate()
    agent.wait()
    bob.start(*command, "--users", ALICE, env=env)
    assert alice.output(job) == f"{BOB}\n"


def test_an_agent_that_is_root_does_not_lend_root_to_a_personal_server(allot, people):
    alice, _ = people
    del alice.env["ALLOT_SERVER"]
    try:
        url = alice.listen()["url"]
        env = {**allot.env, "ALLOT_TOKEN": alice("token", "create").stdout}
        allot.start("agent", url, "--rehearse", allot.write("fleet.yaml", ONE_GPU), env=env)
        assert alice.output(alice.submit("id -un")) == f"{ALICE}\n"
    finally:
        alice("server", "stop")


def test_a_server_that_is_not_root_is_the_same(place, people):
    alice, bob = people
    del bob.env["ALLOT_SERVER"]
    bob.rehearse(ONE_GPU, "--share", place / "socket")
    try:
        assert f"runs only the tasks of {BOB}" in alice.shell("id", code=125).stderr
        bob("server", "restart", "--rehearse", "fleet.yaml", "--share", place / "socket", "--users", "all")
        assert alice.shell("id -un", "--workdir", "/").stdout == f"{BOB}\n"
    finally:
        bob("server", "stop")


def test_nobody_spends_another_tenants_cells(allot, shared):
    alice, bob = shared
    allot("tenant", "set", "vision", "--cells", "1", "--members", f"@{ALICE}")
    job = alice.submit("true", "-d", "gpu")
    assert alice.json("wait", job)["jobs"][0]["tenant"] == "vision"
    for command, code in (("submit", 1), ("plan", 1), ("run", 125)):
        assert f"only for @{ALICE}" in bob(command, "--tenant", "vision", "-d", "gpu", "--", "true", code=code).stderr
    assert "nothing known could ever fit" in bob.shell("true", "-d", "gpu", code=125).stderr
    bob.shell("true", "-d", "gpu", "--borrow", "allowed")

    failed = alice.submit("false", "-d", "gpu")
    alice("wait", failed, code=1)
    allot("tenant", "set", "vision", "--members", BOB)
    assert f"only for {BOB}" in alice("retry", failed, code=1).stderr


def test_the_shared_socket_replaces_nothing_else(allot, place):
    (place / "file").write_text("kept")
    assert "is not a socket" in allot("server", "start", "--share", place / "file", code=1).stderr
    assert (place / "file").read_text() == "kept"


def test_usage(allot, place, people):
    alice, bob = people
    devices = "[{vendor: nvidia, type: gpu, model: '=A, B', count: 2}, {vendor: amd, type: gpu}]"
    allot.rehearse(f"nodes: [{{name: box, cpus: 8, devices: {devices}}}]", "--share", place / "socket")
    assert bob.json("usage") == {"usage": []}
    jobs = [
        alice.submit("sleep 0.3", "-d", "2 nvidia/gpu"),
        bob.submit("sleep 0.3", "-d", "0.25 amd/gpu", "--array", "0-1"),
    ]
    allot("wait", *jobs, alice.submit("true"))
    ran = [sum(task["ended_at"] - task["started_at"] for task in allot.tasks(job)) for job in jobs]
    usage = bob.json("usage")["usage"]
    listed = [(each["user"], each["model"], each["jobs"]) for each in usage]
    assert listed == [(ALICE, "", 1), (ALICE, "=A, B", 1), (BOB, "amd/gpu", 1)]
    assert [each["device_seconds"] for each in usage] == pytest.approx([0, 2 * ran[0], ran[1] / 4], abs=0.005)
    rows = list(csv.reader(bob("usage", "--csv").stdout.splitlines()))
    assert rows[0] == [
        "tenant",
        "user",
        "model",
        "jobs",
        "device_hours",
        "used_device_hours",
        "cpu_hours",
        "used_cpu_hours",
    ]
    assert [row[:5] for row in rows[2:]] == [["", ALICE, "'=A, B", "1", "0"], ["", BOB, "amd/gpu", "1", "0"]]

    alice.submit(UNTIL_GO, "-d", "amd/gpu")
    recent = operator.itemgetter("user", "model", "jobs", "device_seconds")
    eventually(lambda: [*map(recent, bob.json("usage", "--last", "50ms")["usage"])] == [(ALICE, "amd/gpu", 1, 0.05)])


def test_selectors_pick_only_ones_own_jobs_unless_a_user_is_named(allot, shared):
    alice, bob = shared
    hers, his = (each.submit("true", "--name", "exp-1", "--begin", "1h") for each in shared)
    assert alice.json("status", "last")["id"] == hers
    assert [job["user"] for job in bob.json("jobs", "--name", "exp-*")["jobs"]] == [ALICE, BOB]
    assert "no job that you could cancel" in allot("cancel", "--name", "exp-*", code=1).stderr
    assert f"is {ALICE}'s" in bob("hold", "--user", ALICE, code=1).stderr
    assert f"job {hers} is {ALICE}'s" in bob("hold", hers, his, code=1).stderr
    assert [allot.json("status", job)["held"] for job in (hers, his)] == [False, True]
    assert [job["id"] for job in bob.json("cancel", f"{hers}-{his}")["jobs"]] == [his]
    assert [job["id"] for job in allot.json("cancel", "--user", ALICE)["jobs"]] == [hers]


def test_output_notify_and_exec_have_their_users_rights_and_no_more(allot, shared):
    alice, bob = shared
    job = alice.submit(
        f"echo hello; {UNTIL_GO}", "-d", "gpu", "--grid", "key=secret", "-o", "out/%j", "--notify", "id -un > told"
    )
    eventually(lambda: alice.lines(f"out/{job}"))
    assert alice("exec", job, "--", "id", "-un").stdout == f"{ALICE}\n"
    assert f"job {job} is {ALICE}'s" in bob("exec", job, "--", "id", code=125).stderr
    assert f"job {job} ({ALICE})" in bob("devices").stdout
    seen = bob("status", job, "--json").stdout + bob("tasks", job, "--csv").stdout
    assert "secret" not in seen
    assert str(alice.directory) not in seen
    alice.write("go")
    assert eventually(lambda: alice.lines("told")) == [ALICE]
    assert {(alice.directory / name).owner() for name in ("out", f"out/{job}", "told")} == {ALICE}
    for path in (alice.directory / "planted", "/proc/self/fd/3"):
        assert "cannot write the output" in bob("wait", bob.submit("true", "-o", path), code=1).stdout
    assert not (alice.directory / "planted").exists()


def test_notify_commands_that_hang_delay_only_their_own_users(shared):
    alice, bob = shared
    alice.submit_file(f"{{command: 'true', begin: 1h, notify: 'echo >> told; {UNTIL_GO}'}}\n---\n" * 10)
    alice("cancel", "--mine")
    eventually(lambda: len(alice.lines("told")) == 8)
    bob.submit("true", "--notify", "echo > told")
    eventually(lambda: bob.lines("told"))
    assert len(alice.lines("told")) == 8
    alice.write("go")
    eventually(lambda: len(alice.lines("told")) == 10)


def test_only_an_admin_sets_limits_and_each_user_has_their_own(allot, shared):
    alice, bob = shared
    built_in = alice.json("limit", "list")["applied"]
    assert (built_in["queued"], built_in["priority"], built_in["sources"]["queued"]) == (500_000, 0, "built-in")
    alice.shell("true", "--priority", "9")
    assert "only an admin" in alice("limit", "set", ALICE, "--devices", "9", code=1).stderr

    allot("limit", "set", "default", "--devices", "0", "--queued", "1")
    allot("limit", "set", f"@{BOB}", "--devices", "1")
    assert "only an admin" in alice("limit", "remove", "default", code=1).stderr
    assert "--devices 0 of 'default'" in alice.shell("true", "-d", "gpu", code=125).stderr
    job = bob.submit("false", "-d", "gpu")
    bob("wait", job, code=1)

    bob.submit("true", "-d", "tpu")
    alice.shell("true")
    assert f"{BOB} has 1 job queued" in allot("retry", job, code=1).stderr, "a job stays under its owner's limits"


def test_the_owner_alone_sees_who_cancelled_a_job_and_why(allot, shared):
    alice, bob = shared
    run = alice.start("run", "--", "sh", "-c", "echo begun; sleep 600")
    assert run.stdout.readline() == "begun\n"
    allot("cancel", "1", "--reason", "the fan is failing")
    told = "cancelled by root: the fan is failing"
    assert told in run.communicate()[1]
    for command in ("status", "why", "wait"):
        assert f"was {told}\n" in alice(command, "1", code=None).stdout
    status = alice.json("status", "1")
    assert (status["reason"], status["sample"][0]["cancelled_by"]) == (told, "root")
    assert "fan" not in bob("status", "1", "--json").stdout

    queued = alice.submit("true", "-d", "tpu")
    allot("cancel", queued)
    assert alice.json("status", queued)["reason"] == "cancelled by root"


def test_fair_share_outlasts_a_restart_and_a_plain_users_priority_does_not_beat_it(allot, shared):
    alice, bob = shared
    alice.shell("sleep 0.3", "-d", "gpu")
    allot.submit(UNTIL_GO, "-d", "gpu")
    first = alice.submit("true", "-d", "gpu", "--priority", "9")
    allot("server", "restart")
    second = bob.submit("true", "-d", "gpu")
    assert [bob.json("status", job)["position"] for job in (first, second)] == [2, 1]

    allot("limit", "set", ALICE, "--priority", "9")
    assert [bob.json("status", job)["position"] for job in (first, second)] == [1, 2]


@pytest.mark.skipif(SANITIZED, reason="a sanitizer has to be loaded first")
def test_an_account_that_is_slow_to_look_up_holds_up_only_its_first_request(allot, place, people):
    alice, bob = people
    allot.env["LD_PRELOAD"] = str(BUILD / "stand_ins/libslow_directory.so")
    allot.rehearse(ONE_GPU, "--share", place / "socket", "--admins", f"@{BOB}")
    stall = f"gpu-state.{pwd.getpwnam(ALICE).pw_uid}"
    allot.write(stall)
    waiting = alice.start("submit", "--", "true")
    eventually((allot.directory / "gpu-state.asked").exists)
    assert bob.output(bob.submit("echo served")) == "served\n"
    assert waiting.poll() is None
    (allot.directory / stall).unlink()
    job = waiting.stdout.read().strip()
    alice("wait", job)

    allot.write(stall)
    try:
        assert "only an admin" in alice("nodes", "drain", "box", code=1).stderr
        assert alice.json("status", job)["user"] == ALICE
    finally:
        (allot.directory / stall).unlink()
