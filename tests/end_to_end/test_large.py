"""Requests that the server takes in pieces: large submissions, plans, lists and backups."""

import contextlib
import json
import re
import signal
import socket
import sqlite3

import pytest
from driver import ONE_GPU, SANITIZED, eventually, kill
from test_api import Api

NEVER = "gpu, model == none"


def write_jobs(allot, jobs):
    return allot.write("jobs.jsonl", "".join(json.dumps(job) + "\n" for job in jobs))


def waiting(count):
    return [{"name": f"n{number}", "command": ["echo", str(number)], "devices": NEVER} for number in range(count)]


def unfinished(allot):
    return allot.json("server", "status")["unfinished_jobs"]


@pytest.fixture
def api(allot):
    allot.rehearse(ONE_GPU, "--listen", "127.0.0.1:0")
    return Api(allot.json("server", "status")["url"], allot("token", "create", "--role", "admin").stdout.strip())


def test_one_wrong_job_at_the_end_queues_none(box):
    refusal = box("submit", write_jobs(box, [*waiting(1000), {"command": ["true"], "after": "n1000"}]), code=2)
    assert "jobs.jsonl:1001: after: there is no job 'n1000'" in refusal.stderr
    assert (box.json("jobs")["jobs"], box.submit("true")) == ([], "1")


def test_others_are_served_in_the_middle_of_a_submission_whose_ids_stay_together(box):
    submitting = box.start("submit", write_jobs(box, waiting(10_000)))
    eventually(lambda: unfinished(box) > 0)
    assert box.output(box.submit("echo between")) == "between\n"
    assert submitting.stdout.read().split() == [str(number) for number in range(1, 10_001)]


@pytest.mark.parametrize("stage", ["storing", "admitting"])
def test_a_crash_in_the_middle_of_a_submission_leaves_all_of_it_or_none(box, stage):
    box("submit", write_jobs(box, waiting(500)))
    kill(box.server_pid())
    with contextlib.closing(sqlite3.connect(box.home / "state.sqlite")) as store, store:
        store.execute("UPDATE submissions SET stage = ?", [stage])
        store.execute("DELETE FROM jobs WHERE id > ?", [0 if stage == "storing" else 200])
        store.execute("DELETE FROM task_runs WHERE job NOT IN (SELECT id FROM jobs)")
    names = [job["name"] for job in box.json("jobs")["jobs"]]
    assert names == ([] if stage == "storing" else [job["name"] for job in waiting(500)])
    assert (unfinished(box), box.submit("true")) == (len(names), "501")


def test_a_large_submission_that_is_sent_again_queues_nothing_more(allot, api):
    submission = {"jobs": [{"job": job} for job in waiting(600)], "key": "k", "context": {"directory": "/"}}
    assert api("jobs", submission)["jobs"] == api("jobs", submission)["jobs"]
    assert unfinished(allot) == 600


@pytest.mark.parametrize("restart", [False, True])
def test_jobs_that_differ_only_in_what_they_run_each_run_their_own(box, restart):
    gate = box.submit("until [ -e go ]; do sleep 0.02; done", "-d", "gpu")
    jobs = [{"command": f"echo {n} $V >> ran", "env": {"V": f"v{n}"}, "devices": "gpu"} for n in range(60)]
    ids = box("submit", write_jobs(box, jobs)).stdout.split()
    if restart:
        box("server", "restart")
    box.write("go")
    box("wait", gate, *ids)
    assert box.lines("ran") == [f"{n} v{n}" for n in range(60)]


def test_short_jobs_that_follow_larger_ones_each_get_what_they_asked_for(box):
    script = "echo $ALLOT_JOB $ALLOT_CPU_COUNT >> ran"
    jobs = [{"command": script, "devices": "gpu", "cpus": 1 + n % 5, "memory": f"{1 + n % 3}GiB"} for n in range(300)]
    box("wait", *box("submit", write_jobs(box, jobs)).stdout.split())
    assert box.lines("ran") == [f"{n + 1} {1 + n % 5}" for n in range(300)]
    box("server", "stop")
    with contextlib.closing(sqlite3.connect(box.home / "state.sqlite")) as store:
        assert store.execute("SELECT count(*) FROM reservations").fetchone()[0] < 300


def test_a_command_that_can_no_longer_be_read_fails_its_job_when_it_starts(box):
    gate, damaged, sound = (box.submit("until [ -e go ]; do sleep 0.02; done", "-d", "gpu") for _ in range(3))
    kill(box.server_pid())
    with contextlib.closing(sqlite3.connect(box.home / "state.sqlite")) as store, store:
        store.execute("UPDATE definitions SET document = json_set(document, '$.env', 7) WHERE job = ?", [damaged])
    box.write("go")
    box("wait", gate, sound)
    assert (box.state(damaged), "cannot be read" in box("logs", damaged).stdout) == ("failed", True)


def test_lists_and_searches_miss_nothing_whatever_their_order_and_pages(allot, api):
    allot("submit", write_jobs(allot, waiting(4500)))
    cancelled = ["1", "2000", "2001", "2500", "2501", "4500"]
    allot("cancel", *cancelled)
    everyone = [str(number) for number in range(1, 4501)]
    cases = {
        "limit=1100": everyone,
        "state=cancelled&limit=2": cancelled,
        "state=queued&limit=10000": [job for job in everyone if job not in cancelled],
        "search=n249": ["250", *everyone[2490:2500]],
    }
    for query, expected in cases.items():
        for order, cursor in [("oldest", "after"), ("newest", "before")]:
            found, page = [], {"next": ""}
            while page["next"] is not None:
                page = api(f"jobs?{query}&order={order}&{cursor}={page['next']}")
                found += [job["id"] for job in page["jobs"]]
            assert found == (expected if order == "oldest" else expected[::-1]), query
    printed = allot("jobs", "--json").stdout
    assert printed == json.dumps(json.loads(printed), indent=2) + "\n"
    assert [line.split()[0] for line in allot("jobs").stdout.splitlines()[1:]] == everyone


@pytest.mark.skipif(SANITIZED, reason="a sanitized program takes minutes to fork so often")
def test_the_tasks_and_usage_of_a_finished_array_span_pages(box):
    job = box.submit("exit $((ALLOT_TASK % 3))", "--array", "0-1199", "-d", "gpu", "--output", "none")
    box("wait", job, code=1)
    assert [task["exit_code"] for task in box.tasks(job)] == [index % 3 for index in range(1200)]
    assert [task["index"] for task in box.tasks(job, "--state", "succeeded")] == list(range(0, 1200, 3))
    assert box("tasks", job, "--state", "queued", "--json").stdout == '{\n  "tasks": []\n}\n'
    assert [box.state(f"{job}.{index}") for index in (1198, 1197)] == ["failed", "succeeded"]
    held = sum(task["ended_at"] - task["started_at"] for task in box.tasks(job))
    assert box.json("usage")["usage"][0]["device_seconds"] == pytest.approx(held, abs=0.01)


def test_a_large_plan_is_the_same_on_a_server_as_on_a_file(box):
    jobs = [{"cpus": 0.01, "array": "0-5999", "ports": "http"}, *[{"cpus": 0.02}] * 250]
    file = write_jobs(box, jobs)
    planned = box.json("plan", file, code=1)
    assert planned == box.json("plan", "--fleet", "fleet.yaml", file, code=1)
    assert [(job["starting"], len(job["tasks"])) for job in planned["jobs"]][::200] == [(6000, 6000), (1, 1)]
    text = box("plan", file, code=1).stdout
    assert ("starts 6000 tasks" in text, text.count("\n  task ")) == (True, 16)


def test_a_backup_during_a_submission_holds_all_of_it_or_none(box):
    submitting = box.start("submit", write_jobs(box, waiting(10_000)))
    eventually(lambda: unfinished(box) > 0)
    box("server", "backup", "copy")
    submitting.communicate()
    box("server", "stop")
    (box.directory / "copy").replace(box.home / "state.sqlite")
    assert len(box.json("jobs")["jobs"]) == 10_000


def test_requests_that_are_sent_ahead_are_answered_in_order(box):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(box.home / "server.socket"))
        requests = [f"GET /api/v1/{route} HTTP/1.1\r\nHost: x\r\n" for route in ("jobs", "usage", "nodes")]
        connection.sendall(("\r\n".join(requests) + "Connection: close\r\n\r\n").encode())
        lines = connection.makefile().read().splitlines()
    assert [next(iter(json.loads(line))) for line in lines if line.startswith("{")] == ["jobs", "usage", "nodes"]


def submit_sweep(allot, count):
    """The last line alone has arguments and a second variable."""
    lines = [{"env": {"x": f"v{n}"}} for n in range(count - 1)] + [{"env": {"x": "z", "y": 1}, "args": ["end"]}]
    return allot("submit", "--begin", "1h", "--each", write_jobs(allot, lines), "--", "echo", "${x}").stdout.strip()


def test_a_long_sweep_keeps_its_lines_through_an_update_and_a_restart(box):
    count = 30_000  # Its lines are stored in several pieces.
    job = submit_sweep(box, count)
    box("update", job, "--priority", "1")
    box("server", "restart")
    assert box.json("status", job)["parameter_names"] == ["x", "y", "args"]
    box("cancel", f"{job}.1-{count - 3}")
    box("update", job, "--begin", "now")
    box("wait", job, code=1)
    logs = [entry["text"] for entry in box.json("logs", job)["logs"]]
    assert logs == ["v0\n", f"v{count - 2}\n", "z end\n"]
    box("server", "stop")
    with contextlib.closing(sqlite3.connect(box.home / "state.sqlite")) as store:
        assert store.execute("SELECT max(length(document)) FROM definitions").fetchone()[0] < 1000


def test_a_change_of_a_sweep_is_checked_against_every_line_and_can_replace_them(allot, api):
    job = submit_sweep(allot, 600)
    refusal = api(f"jobs/{job}/update", {"changes": {"command": "echo $x"}}, status=400)
    assert "these args would be lost" in str(refusal)
    assert "which tasks" in str(api(f"jobs/{job}/update", {"changes": {"each": None}}, status=400))
    api(f"jobs/{job}/update", {"changes": {"each": [{"env": {"x": f"w{n}"}} for n in range(600)]}})
    allot("cancel", f"{job}.0-598")
    allot("update", job, "--begin", "now")
    allot("wait", job, code=1)
    assert allot("logs", f"{job}.599").stdout == "w599\n"


def stored_pages(allot):
    allot("server", "stop")
    with contextlib.closing(sqlite3.connect(allot.home / "state.sqlite")) as store:
        return store.execute("SELECT count(*) FROM parameters").fetchone()[0]


@pytest.mark.parametrize("action", ["update", "retry"])
def test_many_new_lines_replace_all_of_the_old_or_none(allot, api, action):
    count = 256 * 100
    job = submit_sweep(allot, count)
    if action == "retry":
        allot("cancel", job)

    def change(lines, **options):
        return api(f"jobs/{job}/{action}", {"changes": {"each": lines}}, **options)

    def ends():
        return [allot.tasks(f"{job}.{index}")[0]["parameters"]["x"] for index in (0, count - 1)]

    lines = [{"env": {"x": f"w{n}"}} for n in range(count)]
    assert "has no value" in str(change([*lines[1:], {"env": {"x": None}}], status=400))
    assert "only if its job has none" in str(change([*lines[1:], {"command": "true"}], status=400))
    assert "which tasks" in str(change(lines[1:], status=400))
    assert ends() == ["v0", "z"]
    assert change(lines)["parameter_names"] == ["x"]
    assert ends() == ["w0", f"w{count - 1}"]
    assert stored_pages(allot) == 100
    assert ends() == ["w0", f"w{count - 1}"]


@pytest.mark.parametrize("key", ["each", "grid"])
def test_an_attempt_keeps_the_parameters_that_it_ran_with(allot, api, key):
    def sweep(name, *values):
        return {key: [{"env": {name: value}} for value in values] if key == "each" else {name: list(values)}}

    job = allot.submit_file(json.dumps({"command": "echo $x$y; test $x$y -lt 5", **sweep("x", 1, 7)}))
    allot("wait", job, code=1)
    api(f"jobs/{job}/retry", {"changes": {"begin": "1h", **sweep("x", 2, 8)}})
    assert [task["parameters"] for task in allot.tasks(job)] == [{"x": "1"}, {"x": "8"}]
    api(f"jobs/{job}/update", {"changes": {"begin": "now", **sweep("y", 3, 4)}})
    allot("wait", job)
    allot("server", "restart")
    attempts = [(task["index"], task["parameters"]) for task in allot.tasks(job, "--attempts")]
    assert attempts == [(0, {"x": "1"}), (1, {"x": "7"}), (1, {"y": "4"})]
    assert (allot("logs", f"{job}.1").stdout, allot.json("status", job)["parameter_names"]) == ("7\n4\n", ["y", "x"])
    assert stored_pages(allot) == (2 if key == "each" else 0)


def test_a_key_is_refused_once_some_of_its_jobs_are_pruned(allot, api):
    submission = {"jobs": [{"job": job} for job in waiting(2)], "key": "k", "context": {"directory": "/"}}
    api("jobs", submission)
    allot("cancel", "1")
    allot("server", "stop")
    with contextlib.closing(sqlite3.connect(allot.home / "state.sqlite")) as store, store:
        store.execute("UPDATE jobs SET ended_at = 0 WHERE id = 1")
    allot.rehearse(ONE_GPU, "--keep", "1h", "--listen", "127.0.0.1:0")
    eventually(lambda: len(allot.json("jobs")["jobs"]) == 1)
    again = Api(allot.json("server", "status")["url"], allot("token", "create", "--role", "admin").stdout.strip())
    assert "have been pruned" in str(again("jobs", submission, status=409))
    assert allot.json("status", "last")["id"] == "2"


def test_new_lines_that_a_crash_left_half_stored_do_not_count(box):
    job = submit_sweep(box, 600)
    kill(box.server_pid())
    with contextlib.closing(sqlite3.connect(box.home / "state.sqlite")) as store, store:
        store.execute("INSERT INTO editions VALUES (?, 0, 1)", [job])
        store.execute("INSERT INTO parameters SELECT job, 1, page, replace(lines, 'v0', 'new') FROM parameters LIMIT 2")
    assert box.tasks(f"{job}.0")[0]["parameters"] == {"x": "v0"}
    assert stored_pages(box) == 3


def test_a_run_of_a_large_sweep_prints_from_its_first_task_on_or_is_refused(box):
    rows = box.write("rows.csv", "n,padding\n" + "".join(f"{n},{'x' * 10_000}\n" for n in range(40)))
    assert box.shell("echo $n", "-d", "gpu", "--each", rows).stdout.split() == [str(n) for n in range(40)]
    assert "could ever fit" in box.shell("true", "-d", NEVER, "--each", rows, code=125).stderr


@pytest.mark.parametrize("farewell", ["hanging up", "an interrupt"])
def test_a_run_that_is_given_up_while_its_sweep_is_stored_is_cancelled(box, farewell):
    def ask(connection, protocol):
        connection.connect(str(box.home / "server.socket"))
        head = f"GET /api/v1/run HTTP/1.1\r\nHost: x\r\nConnection: upgrade\r\nUpgrade: {protocol}\r\n\r\n"
        connection.sendall(head.encode())
        return connection.recv(4096).decode()

    def framed(kind, fields):
        frame = f"{kind} {json.dumps(fields)}\n".encode()
        return len(frame).to_bytes(4, "big") + frame

    with socket.socket(socket.AF_UNIX) as connection:
        protocol = re.search(r"which speaks (\S+)", ask(connection, "none"))[1]
    job = {"command": ["true"], "begin": "1h", "each": [{"env": {"x": n}} for n in range(20_000)]}
    with socket.socket(socket.AF_UNIX) as connection:
        ask(connection, protocol)
        request = framed("attach", {"submission": {"jobs": [{"job": job}], "context": {"directory": "/"}}})
        if farewell == "hanging up":
            connection.sendall(request)
        else:
            connection.sendall(request + framed("signal", {"number": signal.SIGINT}))
            assert b'finished {"exit_code":130' in connection.makefile("rb").read()
    eventually(lambda: [job["state"] for job in box.json("jobs")["jobs"]] == ["cancelled"])
