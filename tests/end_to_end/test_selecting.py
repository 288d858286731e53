"""Finding jobs, picking several at once, reading their logs, and the hints after a wrong turn."""

import json
import os
import subprocess
import sys

import pytest
from driver import UNTIL_GO, eventually, kill

LATER = ["--begin", "1h"]


def ids(allot, *arguments, **options):
    return [job["id"] for job in allot.json(*arguments, **options)["jobs"]]


def test_commands_take_the_same_selectors(box):
    for name in ("exp-a", "exp-b", "other"):
        box.submit("true", "--name", name, *LATER)
    box("wait", box.submit("false", "--name", "exp-c"), code=1)
    assert ids(box, "jobs", "--name", "exp-*") == ["1", "2", "4"]
    assert ids(box, "jobs", "2-3", "last") == ["2", "3", "4"]
    assert ids(box, "hold", "--name", "exp-*") == ["1", "2"]
    assert ids(box, "release", "--mine") == ["1", "2"]
    assert ids(box, "update", "1,3", "--name", "exp-*", "--priority", "2") == ["1"]
    assert box.json("status", "1")["name"] == "exp-a"
    assert ids(box, "retry", "--mine") == ["4"]
    assert ids(box, "wait", "--name", "*-c", code=1) == ["4"]
    assert ids(box, "cancel", "--state", "queued") == ["1", "2", "3"]
    box("wait", "--mine")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["cancel"], 2, "say which jobs"),
        (["cancel", "", "--mine"], 2, "is not an id"),
        (["cancel", "--name", ""], 2, "--name is empty"),
        (["cancel", "1", "9"], 2, "there is no job 9"),
        (["cancel", "1.5-2"], 2, "runs backwards"),
        (["cancel", "--name", "nothing"], 1, "no job that you could cancel matches"),
        (["jobs", "--state", "running"], 0, "no job is running"),
        (["submit", "--gres", "gpu:1", "--", "true"], 2, "did you mean '--gpus'?"),
        (["submit", "--gpus", "1", "-d", "gpu", "--", "true"], 2, "give --gpus or --devices, not both"),
        (["submit", "--begin", "2027-02-30", "--", "true"], 2, "there is no date"),
    ],
)
def test_a_wrong_turn_changes_nothing_and_gets_its_hint(box, arguments, code, words):
    box.submit("true", "--array", "0-9", *LATER)
    assert words in box(*arguments, code=code).stderr
    assert [job["tasks"]["queued"] for job in box.json("jobs")["jobs"]] == [10]


def test_many_jobs_change_together_and_none_takes_the_room_of_another(box):
    ended = box.submit("true")
    box("wait", ended)
    lines = [json.dumps({"name": "many", "command": "touch ran-$ALLOT_JOB; sleep 600", "devices": "gpu"})] * 700
    many = box("submit", box.write("jobs.jsonl", "\n".join(lines))).stdout.split()
    eventually(lambda: list(box.directory.glob("ran-*")))
    assert "there is no job 9999" in box("cancel", *many, "9999", code=2).stderr
    assert "a reason is one line" in box("cancel", *many[:2], "--reason", "a\nb", code=2).stderr
    waiting = box("wait", *many, "--timeout", "10ms", code=1).stdout.splitlines()
    assert ("is queued: it " in waiting[1], waiting[-1]) == (True, f"job {many[-1]} (many) is queued")
    held = box("hold", many[1], ended, *many[2:], "--json", code=1)
    assert held.stderr == f"allot: job {ended} has ended\n"
    assert [(job["id"], job["held"]) for job in json.loads(held.stdout)["jobs"]] == [(each, True) for each in many[1:]]
    assert [job["held"] for job in box.json("release", "--name", "many")["jobs"]] == [False] * 699

    box("cancel", "--name", "many", "--reason", "a mistake")
    kill(box.server_pid())
    jobs = box.json("wait", *many, code=1)["jobs"]
    assert {(job["state"], "a mistake" in job["reason"]) for job in jobs} == {("cancelled", True)}
    assert [path.name for path in box.directory.glob("ran-*")] == [f"ran-{many[0]}"]


def test_a_range_of_tasks(box):
    job = box.submit("echo $ALLOT_TASK", "--array", "0-29", *LATER)
    [status] = box.json("cancel", f"{job}.10-19")["jobs"]
    assert (status["id"], status["state"], status["tasks"]["cancelled"]) == ("1.10-19", "cancelled", 10)
    box("update", job, "--begin", "now")
    box("wait", "1.0-9", "1.20-99")
    box("retry", "1.12-13")
    box("wait", "1.12-13")
    assert sorted(box("logs", "1.9-20").stdout.split(), key=int) == ["9", "12", "13", "20"]
    assert box.json("status", "1.5-14")["tasks"] == {
        "queued": 0,
        "running": 0,
        "succeeded": 7,
        "failed": 0,
        "cancelled": 3,
    }


def test_flags_from_other_schedulers_and_a_model_in_place_of_a_type(allot):
    devices = "[{vendor: nvidia, type: gpu, model: NVIDIA A100-SXM4, count: 2}]"
    allot.rehearse(f"nodes: [{{name: box, cpus: 8, memory: 64GiB, devices: {devices}}}]")
    job = allot("submit", "--gpus", "a100:2", "--mem", "4GiB", "--", "true").stdout.strip()
    assert allot.json("wait", job)["jobs"][0]["options"] == ["2 gpu, model == a100; 4GiB of memory"]
    refusal = allot("run", "-d", "a100", "--", "true", code=125).stderr
    assert "write '1 gpu, model == a100'" in refusal
    assert "has no a100" not in refusal


def test_submit_says_that_it_drops_its_input(box):
    reader, writer = os.pipe()
    os.write(writer, b"data\n")
    assert "does not get this input" in box("submit", "--", "cat", stdin=reader).stderr
    os.close(reader)
    os.close(writer)
    assert box("submit", "-", input="command: 'true'").stderr == ""


def test_jobs_and_status_say_what_ran_where_and_for_how_long(box):
    git = ["git", "-C", box.directory, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    script = box.write("sub/fit.py", "import time; time.sleep(0.2)")
    box("submit", "--time", "2h", "--workdir", "sub", "--", sys.executable, "-u", box.directory / script)
    [status] = box.json("wait", "1")["jobs"]
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert (status["name"], status["commit"], status["time_limit"]) == ("fit.py", commit, 7200)
    assert status["directory"] == f"{box.directory}/sub"
    assert 0.2 <= status["run_time"] == pytest.approx(status["ended_at"] - status["started_at"], abs=0.002)
    assert {"TIME", "COMMAND"} <= set(box("jobs").stdout.split())
    assert all(fact in box("status", "1").stdout for fact in (commit, "/sub", "2h"))


def test_output_without_line_ends_is_tailed_whole_and_labelled_in_pieces(box):
    job = box.submit("echo first; head -c 5M /dev/zero | tr '\\0' x")
    box("wait", job)
    assert box("logs", job, "--tail", "1").stdout == "x" * (5 << 20)
    assert box("logs", job, "--label").stdout == f"[{job}.0] first\n" + f"[{job}.0] {'x' * (1 << 20)}\n" * 5


def test_the_tail_of_a_long_log(box):
    job = box.submit("seq 1500000; echo oops >&2; printf unfinished")
    box("wait", job)
    assert box("logs", job, "--stdout", "--tail", "2").stdout == "1500000\nunfinished"
    assert box("logs", job, "--stderr", "--tail", "5").stdout == "oops\n"
    assert box("logs", job, "--stdout", "-n", "400001").stdout.split()[0] == "1100001"
    assert box("logs", job, "--tail", "0").stdout == ""


def test_labels_keep_the_lines_of_ranks_apart_while_following(box):
    job = box.submit(f"printf 'half '; echo > started-$RANK; {UNTIL_GO}; printf 'of %s\\nlast' $RANK", "--ranks", "2")
    follower = box.start("logs", job, "--follow", "--label")
    eventually(lambda: box.lines("started-0") and box.lines("started-1"))
    box.write("go")
    assert sorted(follower.communicate()[0].splitlines()) == [
        "[1.0] half of 0",
        "[1.0] last",
        "[1.1] half of 1",
        "[1.1] last",
    ]


def test_what_python_prints_arrives_live(box):
    box.env.pop("PYTHONUNBUFFERED", None)
    box("submit", "--", sys.executable, "-c", "import time; print('epoch 1'); time.sleep(600)")
    eventually(lambda: box("logs", "1").stdout == "epoch 1\n")


def test_output_also_goes_where_the_user_wants_it(box):
    box.write("logs/exp-1.0.a_b.txt", "from yesterday\n")
    job = box.submit("echo $set", "--name", "exp", "--grid", "set=a/b,c", "--output", "logs/%x-%j.%t.${set}.txt")
    assert sorted(box.output(job).split()) == ["a/b", "c"]
    assert box.lines("logs/exp-1.0.a_b.txt") == ["from yesterday", "a/b"]
    assert box.lines("logs/exp-1.1.c.txt") == ["c"]
    assert (
        "cannot write the output to" in box("wait", box.submit("true", "-o", "logs" "/exp-1.1.c.txt/x"), code=1).stdout
    )


def test_a_log_that_is_deleted_after_its_end_says_so(box):
    assert box.output(box.submit("echo result")) == "result\n"
    [file] = (box.home / "logs/1").iterdir()
    file.unlink()
    assert "output is left out here, since it was removed from the server's disk" in box("logs", "1").stdout


def test_retry_leaves_out_a_sweep_that_was_cancelled_after_some_failures(box):
    job = box.submit("false", "--array", "0-1", "-d", "gpu", "--begin", "1h")
    box("hold", f"{job}.1")
    box("update", job, "--begin", "now")
    box("wait", f"{job}.0", code=1)
    assert "others were cancelled" in box("cancel", job).stdout
    assert "leaves out 1 cancelled job" in box("retry", "--mine", code=1).stderr
    box("retry", "--state", "failed")
