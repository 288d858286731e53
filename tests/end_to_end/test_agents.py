"""Agents that join over TCP."""

import fcntl
import json
import signal
import socket
import ssl
import subprocess
import time
import urllib.error
import urllib.request

import pytest
from driver import PATIENCE, UNTIL_GO, alive, eventually, kill
from lab import NOTE_START, Lab


@pytest.fixture
def lab(allot):
    return Lab(allot)


def fetch(url, token=None, **headers):
    request = urllib.request.Request(
        url, headers={**headers, **({"Authorization": f"Bearer {token}"} if token else {})}
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return answer.status, json.load(answer)
    except urllib.error.HTTPError as refusal:
        return refusal.code, json.load(refusal)


def test_run_logs_and_cancel_work_on_another_machine_and_from_one(allot, lab):
    (allot.directory / "there").mkdir()
    lab.join("a", "--workdir", "there")
    token = allot("token", "create").stdout.strip()
    far = {**allot.env, "ALLOT_HOME": "/nonexistent", "ALLOT_SERVER": lab.status["join"], "ALLOT_TOKEN": token}
    script = 'tr a-z A-Z; echo $ALLOT_NODE $CUDA_VISIBLE_DEVICES "${PWD##*/}" $ALLOT_TOKEN; exit 3'
    assert (
        allot.shell(script, "-d", "2 gpu", input="x" * 3_000_000 + "\n", env=far, code=3).stdout
        == "X" * 3_000_000 + "\na 0,1 there\n"
    )

    job = allot("submit", "--", "sh", "-c", "echo begun; sleep 600", env=far).stdout.strip()
    follower = allot.start("logs", "-f", job, env=far)
    assert follower.stdout.readline() == "begun\n"
    allot("cancel", job, env=far)
    follower.wait(60)
    assert allot.state(job) == "cancelled"


def test_tcp_needs_a_token_that_is_kept_only_as_a_hash(allot, lab):
    jobs = lab.status["url"] + "/api/v1/jobs"
    token = allot("token", "create", "ci").stdout.strip()
    assert [fetch(jobs, each)[0] for each in (None, "allot_wrong", lab.token, token)] == [401, 401, 403, 200]
    assert not any(token.encode() in path.read_bytes() for path in allot.home.rglob("*") if path.is_file())
    assert (allot.home / "server.pem").stat().st_mode & 0o077 == 0
    assert "already" in allot("token", "create", "ci", code=1).stderr
    assert [each["name"] for each in allot.json("token", "revoke", "ci")["tokens"]] == ["lab"]
    assert fetch(jobs, token)[0] == 401

    host, port = lab.status["url"].removeprefix("http://").split(":")
    with socket.create_connection((host, port)) as stranger:
        stranger.sendall(b"POST /api/v1/jobs HTTP/1.1\r\ncontent-length: 500000000\r\n\r\n")
        assert stranger.recv(100).startswith(b"HTTP/1.1 401")
    certificate = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate((host, int(port))))
    assert subprocess.check_output("sha256sum", input=certificate).split()[0].decode() == lab.status["fingerprint"]


def test_plain_http_is_for_loopback_only(allot):
    if not allot.enter_own_network():
        pytest.skip("this needs root, for a network of its own")
    status = allot.json("server", "start", "--listen", "192.0.2.1:7420")
    env = {**allot.env, "ALLOT_TOKEN": allot("token", "create").stdout.strip()}
    assert status["url"] == "https://192.0.2.1:7420"
    assert allot.json("nodes", env=env | {"ALLOT_SERVER": status["join"]})["nodes"][0]["address"] == "192.0.2.1"
    assert "loopback only" in allot("jobs", env=env | {"ALLOT_SERVER": "http://192.0.2.1:7420"}, code=1).stderr
    script = r"exec 3<>/dev/tcp/192.0.2.1/7420; printf 'GET /api/v1/jobs HTTP/1.1\r\n\r\n' >&3; cat <&3"
    assert "loopback only" in subprocess.check_output([*allot.prefix, "bash", "-c", script], text=True)


def test_an_agent_says_why_it_cannot_join(allot, lab):
    url = lab.status["join"].partition("#")[0]
    assert "does not have the fingerprint" in lab.refusal("a", ALLOT_SERVER=f"{url}#{'0' * 64}")
    assert "no authority vouches" in lab.refusal("a", ALLOT_SERVER=url)
    assert "token is not known" in lab.refusal("a", ALLOT_TOKEN="allot_wrong")
    code, answer = fetch(lab.status["url"] + "/api/v1/agent", lab.token, Upgrade="allot/0")
    assert (code, "speaks allot/2 and not 'allot/0'" in answer["error"]) == (426, True)

    agent = lab.join("a")
    assert "already running" in lab.refusal("a")
    assert "another agent is the node 'a'" in lab.refusal("a", home="other")
    allot("token", "revoke", "lab")
    assert "revoked" in agent.communicate(timeout=60)[1]


def test_tasks_and_results_outlast_the_server_and_the_agent(allot, lab):
    agent = lab.join("a")
    long = allot.submit(NOTE_START + UNTIL_GO + "; echo long", "-d", "gpu")
    short = allot.submit(NOTE_START + "while [ ! -e first ]; do sleep 0.02; done; echo short", "-d", "gpu")
    eventually(lambda: len(allot.lines("pids")) == 2)
    kill(allot.server_pid())
    allot.write("first")
    eventually(lambda: sum(alive(int(pid)) for pid in allot.lines("pids")) == 1)
    assert allot.output(short) == "short\n"
    assert allot.json("server", "status")["join"] == lab.status["join"]

    for number in (signal.SIGKILL, signal.SIGUSR2):
        agent.send_signal(number)
        agent.wait(60)
        eventually(lambda: allot.nodes() == {"a": "away"})
        assert "may still run tasks" in lab.refusal("a", home="other")
        agent = lab.join("a")
    allot.write("go")
    assert allot.output(long) == "long\n"
    assert allot.lines("starts") == ["a 1", "a 1"]


def test_a_greeting_that_was_held_up_on_an_older_link_is_ignored(allot, lab):
    host, port = lab.status["url"].removeprefix("http://").split(":")
    with socket.create_connection((host, port), timeout=PATIENCE) as older:
        head = f"Host: {host}\r\nAuthorization: Bearer {lab.token}\r\nConnection: upgrade\r\nUpgrade: allot/2"
        older.sendall(f"GET /api/v1/agent HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert older.recv(4096).startswith(b"HTTP/1.1 101")
        lab.join("a")
        job = allot.submit(NOTE_START + UNTIL_GO)
        eventually(lambda: allot.lines("pids"))

        [identity] = (allot.directory / "a-home").rglob("agent")
        hello = f"hello {json.dumps({'name': 'a', 'agent': identity.read_text().strip()})}\n".encode()
        older.sendall(len(hello).to_bytes(4, "big") + hello)
        assert older.recv(4096) == b""
    allot.write("go")
    allot("wait", job)
    assert (allot.lines("starts"), len(allot.tasks(job, "--attempts"))) == (["a 1"], 1)


def test_a_task_that_is_cut_off_has_stopped_before_it_starts_elsewhere(allot):
    lab = Lab(allot, "--cutoff", "3s")
    agent = lab.join("a")
    script = "for pid in $(cat pids); do [ -e /proc/$pid ] && echo overlap >> starts; done 2>/dev/null; "
    job = allot.submit(script + NOTE_START + "trap '' TERM; " + UNTIL_GO, "--grace", "500ms")
    eventually(lambda: allot.lines("pids"))
    lab.join("b")
    agent.send_signal(signal.SIGSTOP)
    eventually(lambda: len(allot.lines("pids")) == 2)
    assert allot.lines("starts") == ["a 1", "b 2"]
    assert "out of reach for too long" in allot.tasks(job, "--attempts")[0]["cause"]
    agent.send_signal(signal.SIGCONT)
    eventually(lambda: allot.nodes() == {"a": "up", "b": "up"})
    allot.write("go")
    allot("wait", job)


def test_nodes_are_drained_leave_and_are_removed(allot, lab):
    agent = lab.join("a")
    first = allot.submit(NOTE_START + UNTIL_GO)
    eventually(lambda: allot.lines("pids"))
    allot("nodes", "drain", "a", "--reason", "new fans")
    second = allot.submit("true")
    assert "could take it, but is drained" in allot("why", second).stdout
    assert "stop that first" in allot("nodes", "remove", "a", code=1).stderr

    agent.terminate()
    assert agent.wait(60) == 0
    assert (allot.state(first), allot.nodes()) == ("queued", {"a": "away"})
    agent = lab.start("a")
    eventually(lambda: "new fans" in allot("nodes").stdout and allot.nodes() == {"a": "drained"})
    allot("nodes", "restore", "a")
    allot("wait", second)

    eventually(lambda: len(allot.lines("pids")) == 2)
    kill(agent.pid)
    eventually(lambda: allot.nodes() == {"a": "away"})
    assert allot.json("status", first)["reason"].startswith("its node a is away")
    assert allot.json("nodes", "remove", "a")["nodes"] == []
    assert allot.state(first) == "queued"

    # If it does come back, what it still runs is stopped.
    lab.join("a")
    eventually(lambda: not alive(int(allot.lines("pids")[1])))


def test_gang_deadlock_and_port_clash(allot, lab):
    lab.join("a")
    lab.join("b")
    script = "echo $ALLOT_JOB $RANK $WORLD_SIZE $MASTER_ADDR $MASTER_PORT $$ >> ranks; " + UNTIL_GO
    first, second = (allot.submit(script, "--ranks", "2", "-d", "4 gpu") for _ in range(2))
    eventually(lambda: len(allot.lines("ranks")) == 2)
    assert (allot.state(second), allot.devices("held_by")) == ("queued", [[first]] * 8)
    kill(int(allot.lines("ranks")[0].split()[-1]))
    allot("wait", first, code=1)
    eventually(lambda: allot.state(second) == "running")
    allot("cancel", second)

    jobs = [allot.submit(script, "--ranks", "4", "-d", "gpu") for _ in range(2)]
    rows = eventually(
        lambda: (found := [row.split() for row in allot.lines("ranks") if row.split()[0] in jobs])[7:] and found
    )
    assert sorted((row[0], row[1], row[2]) for row in rows) == [
        (job, str(rank), "4") for job in jobs for rank in range(4)
    ]
    assert len({(row[0], row[3], row[4]) for row in rows}) == len({row[4] for row in rows}) == 2


def test_a_gang_takes_few_nodes_and_then_few_racks(allot):
    racks = ["r1", "r2", "r3", "r1", "r2", "r3", "r2"]
    nodes = [{"name": f"n{i}", "cpus": 2, "attributes": {"rack": rack}} for i, rack in enumerate(racks)]

    def racks_of(*flags):
        (job,) = allot.plan(json.dumps({"nodes": nodes}), *flags)
        return sorted(racks[int(name[1:])] for name in {task["node"] for task in job["tasks"]})

    assert racks_of("--ranks", "4") == ["r1", "r1"]
    assert racks_of("--ranks", "6") == ["r2", "r2", "r2"]
    assert racks_of("--ranks", "10") == ["r1", "r1", "r2", "r2", "r2"]
    assert racks_of(allot.write("job.yaml", "groups: {a: {cpus: 2}, b: {cpus: 2}}")) == ["r1", "r1"]


def test_an_agent_waits_for_the_lock_of_one_that_is_still_going(allot):
    lab = Lab(allot)
    directory = allot.directory / "a-home/agents/a"
    directory.mkdir(parents=True, mode=0o700)
    with (directory / "agent.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lab.start("a")
        time.sleep(0.3)
    eventually(lambda: allot.nodes().get("a") == "up")
