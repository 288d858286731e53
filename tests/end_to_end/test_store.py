"""What is stored: old formats, backups and pruning."""

import contextlib
import json
import os
import pwd
import sqlite3
import stat

import pytest
from driver import ONE_GPU, ROOT, UNTIL_GO, Allot, alive, eventually, kill

OLD_STORES = sorted((ROOT / "tests/store").glob("format-*.sql"))
TABLES = [
    "jobs",
    "definitions",
    "attempts",
    "task_runs",
    "reservations",
    "submissions",
    "environments",
    "parameters",
    "log_gaps",
    "log_sizes",
    "removed_jobs",
]


@contextlib.contextmanager
def store_of(allot):
    allot.home.mkdir(exist_ok=True)
    with contextlib.closing(sqlite3.connect(allot.home / "state.sqlite")) as store, store:
        yield store


def layout(allot):
    with store_of(allot) as store:
        return sorted(store.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL"))


def listed(allot):
    return sorted((job["id"] for job in allot.json("jobs")["jobs"]), key=int)


@pytest.fixture
def other(tmp_path_factory):
    user = Allot(tmp_path_factory.mktemp("other"))
    yield user
    user.close()


@pytest.mark.parametrize("dump", OLD_STORES, ids=lambda path: path.stem)
def test_an_old_store_opens_whole_and_its_queue_goes_on(allot, other, dump):
    with store_of(allot) as store:
        store.executescript(dump.read_text())
        store.execute("UPDATE submissions SET user = ?", [pwd.getpwuid(os.getuid()).pw_name])
    allot.rehearse(ONE_GPU.replace("box", "new"))
    assert {job["name"]: job["state"] for job in allot.json("jobs")["jobs"]}["sweep"] == "failed"
    assert [(task["exit_code"], task["node"]) for task in allot.tasks("1")] == [(0, "box"), (1, "box"), (0, "box")]
    assert [tenant["name"] for tenant in allot.json("tenant", "list")["tenants"]] == ["vision"]
    assert [token["name"] for token in allot.json("token", "list")["tokens"]] == ["ci"]
    assert allot.json("usage")["usage"][0]["jobs"] >= 1
    assert allot.state("2") == "queued"
    allot("retry", "1")
    assert allot.output("2") == "kept\n"
    assert allot.submit("true") == "3"

    other("jobs")
    for each in (allot, other):
        each("server", "stop")
    assert layout(allot) == layout(other), "a format that is kept here must not change; add a migration"


@pytest.mark.parametrize("each", [None, [{"env": {"x": n}} for n in range(3)]], ids=["empty keys", "lines"])
def test_format_1_kept_a_jobs_keys_as_they_were_written(allot, each):
    with store_of(allot) as store:
        store.executescript(OLD_STORES[0].read_text())
        store.execute("UPDATE submissions SET user = ?", [pwd.getpwuid(os.getuid()).pw_name])
        keys = {"command": "echo ran $x", "each": each, "array": None if each else "0-2", "ranks": None, "name": None}
        store.execute("UPDATE definitions SET document = ? WHERE job = 1", [json.dumps(keys)])
    allot.rehearse(ONE_GPU)
    allot("retry", "1")
    allot("wait", "1")
    assert allot("logs", "1.1", "--attempt", "2").stdout == ("ran 1\n" if each else "ran\n")
    assert not allot.json("status", "1")["gang"]


@pytest.mark.parametrize(
    ("tenant", "borrow", "stored"),
    [("", None, 2), ("", "allowed", 5), ("vision", None, 4), ("vision", "Allowed", 8), ("vision", "only", 5)],
)
def test_format_1_counted_an_outgrown_option_once_for_each_scope(allot, tenant, borrow, stored):
    with store_of(allot) as store:
        store.executescript(OLD_STORES[0].read_text())
        change = "UPDATE definitions SET tenant = ?, document = json_patch(document, ?) WHERE job = 1"
        store.execute(change, [tenant, json.dumps({"borrow": borrow})])
        store.execute("UPDATE task_changes SET outgrown_option = ? WHERE job = 1", [stored])
    allot("jobs")
    allot("server", "stop")
    with store_of(allot) as store:
        assert store.execute("SELECT DISTINCT outgrown_option FROM task_runs WHERE job = 1").fetchall() == [(2,)]


def test_a_migrated_store_keeps_odd_bytes_and_hides_default_names(allot):
    with store_of(allot) as store:
        store.executescript(OLD_STORES[0].read_text())
        store.execute("UPDATE submissions SET user = ?", [pwd.getpwuid(os.getuid()).pw_name])
        store.execute("UPDATE submissions SET context = replace(context, 'kept', CAST(x'ff' AS TEXT))")
        store.execute("UPDATE definitions SET name = 'KEY=secret', document = json_remove(document, '$.name')")
    allot.rehearse(ONE_GPU)
    assert [job["name"] for job in allot.json("jobs")["jobs"]] == ["sh", "sh"]
    allot("retry", "1")
    allot("wait", "2")
    assert allot("logs", "2", text=False).stdout == b"\xff\n"


def copies_in_home(allot, secret):
    return sum(file.read_bytes().count(secret.encode()) for file in allot.home.rglob("*") if file.is_file())


def test_an_environment_is_stored_once_and_erased_when_no_job_can_need_it(box):
    box.env["KEY"] = secret = "a-secret-of-the-shell"
    jobs = [box.submit("[ -e go ] && [ $KEY$OWN ]", "-e", "OWN=a-secret-of-the-job") for _ in range(20)]
    box("wait", *jobs, code=1)
    box("server", "stop")
    assert copies_in_home(box, secret) == 1

    box.write("go")
    for job in jobs[1:]:
        box("retry", job)
    box("wait", *jobs[1:])
    eventually(lambda: copies_in_home(box, "a-secret-of-the-job") == 1)
    assert copies_in_home(box, secret) == 1, "the job that failed can still be retried"
    box("retry", jobs[0])
    box("wait", jobs[0], box.submit_file("steps: [{command: 'true', env: {KEY: a-secret-of-a-step}}]"))
    eventually(lambda: copies_in_home(box, "a-secret") == 0)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE definitions SET document = json_set(document, '$.devices', 'gpu, memory >') WHERE job < 3",
        "UPDATE definitions SET document = '{\"comm', command = '[' WHERE job < 3",
        "UPDATE jobs SET progress = '' WHERE id < 3",
        "UPDATE submissions SET context = '[' WHERE id < 3",
    ],
    ids=["request", "document", "progress", "context"],
)
def test_a_job_that_cannot_be_read_fails_alone(box, damage):
    running = box.submit(f"echo $$ > pids; {UNTIL_GO}", "-d", "gpu")
    queued, sound = (box.submit("echo sound", "-d", "gpu") for _ in range(2))
    task = box.pid_in("pids")
    kill(box.server_pid())
    with store_of(box) as store:
        store.execute(damage)
    assert box.output(sound) == "sound\n"
    assert not alive(task)
    assert [job["state"] for job in box.json("jobs")["jobs"]] == ["failed", "failed", "succeeded"]
    for job in (running, queued):
        assert "the stored job cannot be read: " in box.json("status", job)["reason"]


def test_a_sweep_with_a_damaged_page_of_lines_fails_only_those_tasks(box):
    lines = box.write("lines.csv", "x\n" + "".join(f"{n}\n" for n in range(300)))
    job = box.submit("echo $x", "--each", lines, "--begin", "1h")
    kill(box.server_pid())
    with store_of(box) as store:
        store.execute("UPDATE parameters SET lines = '{' WHERE page = 0")
    box("cancel", f"{job}.1-298")
    box("update", job, "--begin", "now")
    box("wait", job, code=1)
    assert "the line of task 0 is missing" in box("logs", f"{job}.0").stdout
    assert box("logs", f"{job}.299").stdout == "299\n"


def test_a_newer_store_is_refused_and_left_alone(allot):
    with store_of(allot) as store:
        store.executescript("PRAGMA journal_mode = WAL; PRAGMA user_version = 99")
    before = (allot.home / "state.sqlite").read_bytes()
    assert "format 99" in allot("jobs", code=1).stderr
    assert (allot.home / "state.sqlite").read_bytes() == before


def test_a_backup_of_a_busy_server_is_private_and_can_be_gone_on_from(box, other):
    ended = box.submit("true")
    box("wait", ended)
    running, waiting = (box.submit(UNTIL_GO, "-d", "gpu") for _ in range(2))
    eventually(lambda: box.state(running) == "running")
    copy = other.home / "state.sqlite"
    assert "No such file" in box("server", "backup", copy, code=1).stderr
    other.home.mkdir()
    assert box.json("server", "backup", copy) == {"path": str(copy)}
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    assert "exists already" in box("server", "backup", copy, code=2).stderr
    assert not list(box.home.glob("backup*"))

    box.write("go")
    box("wait", running, waiting)
    other("wait", ended, running, waiting)


def rows_left(allot):
    copy = allot.directory / "copy"
    copy.unlink(missing_ok=True)
    allot("server", "backup", copy)
    with contextlib.closing(sqlite3.connect(copy)) as store:
        return [store.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in TABLES]


def test_old_jobs_go_with_their_logs_unless_one_that_stays_runs_after_them(box):
    old = box.submit("echo old", "-d", "gpu", "--array", "1-1100")
    first = box.submit("echo first", "--each", box.write("rows.csv", "x\n1\n"))
    second = box.submit("true", "--after", first)
    many = box("submit", box.write("many.jsonl", (json.dumps({"command": ["true"]}) + "\n") * 1100)).stdout.split()
    waiting, recent = box.submit("true", "-d", "tpu", "--after", second), box.submit("echo recent")
    box("wait", old, second, recent, *many)

    def age_and_start(*flags, but="0"):
        box("server", "stop")
        with store_of(box) as store:
            store.execute("UPDATE jobs SET ended_at = ended_at - 3 * 86400000 WHERE id != ?", [but])
            store.execute("REPLACE INTO log_gaps VALUES (?, 0, 0, 1, 'the disk was full')", [first])
        box.rehearse(ONE_GPU, *flags)

    age_and_start(but=recent)
    assert len(listed(box)) == 1105, "without the setting, nothing goes"
    assert "at least 1h" in box("server", "restart", "--keep", "5m", code=2).stderr
    age_and_start("--keep", "2d", but=recent)
    eventually(lambda: listed(box) == [first, second, waiting, recent])
    eventually(lambda: sorted(path.name for path in (box.home / "logs").iterdir()) == sorted([first, recent]))
    assert "there is no job" in box("logs", old, code=2).stderr

    box("cancel", waiting)
    age_and_start("--keep", "2d")
    eventually(lambda: listed(box) == [] and not any(rows_left(box)))
    assert int(box.submit("true")) == int(recent) + 1, "an id is never used again"


def prune(allot, jobs):
    allot("server", "stop")
    with store_of(allot) as store:
        store.executemany("UPDATE jobs SET ended_at = 0 WHERE id = ?", [[job] for job in jobs])
    allot.rehearse(ONE_GPU, "--keep", "1h")


def test_a_reservation_that_short_jobs_shared_outlasts_the_first_of_them(box):
    short = json.dumps({"command": ["true"], "devices": "gpu"}) + "\n"
    jobs = box("submit", box.write("many.jsonl", short * 300)).stdout.split()
    box("wait", *jobs)
    box("server", "stop")
    with store_of(box) as store:
        query = "SELECT max(a.job) FROM attempts a JOIN reservations r ON r.id = reservation WHERE a.job != r.job"
        (guest,) = map(str, store.execute(query).fetchone())
    prune(box, set(jobs) - {guest})
    eventually(lambda: listed(box) == [guest] and len(list(box.home.glob("logs/*"))) <= 1)
    assert [(task["node"], task["exit_code"]) for task in box.tasks(guest)] == [("box", 0)]


def test_a_large_log_goes_too_and_a_job_that_an_older_one_runs_after_stays(box):
    older, newer = box.submit("true", "-d", "tpu"), box.submit("false")
    loud = box.submit("head -c 40000000 /dev/zero")
    box("wait", loud)
    box("wait", newer, code=1)
    box("update", older, "--after", newer)
    prune(box, [newer, loud])
    eventually(lambda: not (box.home / "logs" / loud).exists())
    assert listed(box) == [older, newer]
