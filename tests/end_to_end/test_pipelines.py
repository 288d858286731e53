"""Sweeps, jobs that run after others, and being told of their end."""

import csv
import os
import signal

import pytest
from driver import UNTIL_GO, eventually, kill

FAILS_ON_1 = "[ $ALLOT_TASK != 1 -o -e fixed ]"
TELL = ["--notify", "echo $ALLOT_JOB $ALLOT_STATE $KEPT >> told; cat >> summary"]


def test_a_parameter_fills_arguments_but_never_the_text_of_a_script(box):
    box.write("trials.csv", ',optim.lr,note\n0,-0.5,"$(touch ran); x"\n')
    box("submit", "--each", "trials.csv", "--", "echo", "--lr=${optim.lr}", "${note}", "${other}")
    assert box.output("1") == "--lr=-0.5 $(touch ran); x ${other}\n"
    assert box.output(box.submit('echo $optim_lr "${note}"', "--each", "trials.csv")) == "-0.5 $(touch ran); x\n"
    assert not (box.directory / "ran").exists()
    assert "write '${note}'" in box("submit", "--each", "trials.csv", "--", "echo", "$note").stderr


def test_parameters_outlast_the_job_and_make_a_table(box):
    box.write("trials.csv", "state,lr\n" + "".join(f"=s{index},-{index}\n" for index in range(600)))
    box("wait", box.submit("true", "--each", "trials.csv"))
    box("server", "stop")
    assert box.json("status", "1.300")["parameters"] == {"state": "=s300", "lr": "-300"}
    rows = list(csv.DictReader(box("tasks", "1", "--csv").stdout.splitlines()))
    assert list(rows[0])[:4] == ["task", "parameter_state", "lr", "state"]
    assert [(row["parameter_state"], row["lr"]) for row in rows] == [
        (f"'=s{index}", f"-{index}") for index in range(600)
    ]


def test_a_file_of_commands(box):
    box.write("commands.txt", "\ufeff# Monday\r\n[ -d . ] && echo a,b\r\n\r\n  echo c \\\r\n d\r\n")
    box("submit", "--each", "commands.txt")
    assert sorted(box.output("1").splitlines()) == ["a,b", "c d"]
    assert box.tasks("1")[0]["parameters"] == {"command": "[ -d . ] && echo a,b"}
    assert box.json("status", "1")["name"] == "commands.txt"


@pytest.mark.parametrize("has_ended", [False, True])
def test_each_kind_of_dependency_on_a_job_with_one_failure(box, has_ended):
    first = box.submit(f"{UNTIL_GO}; {FAILS_ON_1}", "--array", "0-2", "--name", "train")
    if has_ended:
        box.write("go")
        box("wait", first, code=1)
    kinds = [
        ["--after-any", "1"],
        ["--after-failure", "1"],
        ["--after", "1.0"],
        ["--after-failure", "1.0"],
        ["--after", "1"],
    ]
    later = [box.submit("true", *flags) for flags in [*kinds, ["--after-each", "1", "--array", "0-2"]]]
    box("server", "restart")
    box.write("go")
    ends = [(job["state"], job["skipped"], job["blocked_by"]) for job in box.json("wait", *later, code=1)["jobs"]]
    assert ends == [("succeeded", False, None)] * 3 + [
        ("cancelled", True, None),
        ("queued", False, "1"),
        ("queued", False, "1.1"),
    ]
    assert [task["state"] for task in box.tasks(later[-1])] == ["succeeded", "queued", "succeeded"]

    box("server", "restart")
    assert "it runs after task 1.1, which failed (train: exit code 1)" in box("why", later[-1]).stdout
    assert "blocked by 1.1, so retry that" in box("retry", later[-1], code=1).stderr
    assert "cannot go on" in box("logs", "--follow", later[-1]).stderr
    assert "it runs after job 1, which failed" in box("run", "--after", later[-2], "--", "true", code=125).stderr
    box.write("fixed")
    box("retry", first)
    box("wait", *later)


def test_names_may_come_later_but_make_no_cycle(box):
    text = "{name: b, after: a, command: echo b >> order}\n---\n{name: a, command: echo a >> order, %s}"
    box("wait", *box.submit_file(text % "").split())
    assert box.lines("order") == ["a", "b"]
    refusal = box("submit", box.write("cycle.yaml", text % "after_any: b"), code=2).stderr
    assert "'b' runs after 'a' runs after 'b'" in refusal
    assert len(box.json("jobs")["jobs"]) == 2


def test_notify_runs_once_with_the_submitters_environment(box):
    box.env["KEPT"] = "kept"
    box.submit("exit $ALLOT_TASK", "--array", "0-2", "--name", "sweep", *TELL)
    assert eventually(lambda: box.lines("summary"))[0].startswith("job 1 (sweep) failed: 2 of 3 tasks failed")
    box("server", "restart")
    box("cancel", box.submit("true", "--begin", "1h", *TELL))
    eventually(lambda: len(box.lines("summary")) == 2)
    assert box.lines("told") == ["1 failed kept", "2 cancelled kept"]


def test_a_notify_command_that_floods_its_errors_keeps_only_their_end(box):
    flood = "yes | head -c 50M >&2; until [ $(stat -L -c %b /proc/$$/fd/2) -lt 8192 ]; do sleep 0.02; done"
    job = box.submit("true", "--notify", f"{flood}; echo last words >&2; exit 3")
    eventually(lambda: "exit code 3: last words" in box("status", job).stdout)


def test_notify_is_neither_lost_nor_repeated_by_a_crash(box):
    slow = ["--notify", "echo $ALLOT_STATE >> told; while [ ! -e finish ]; do sleep 0.02; done; echo done >> told"]
    job = box.submit(f"echo > started; {UNTIL_GO}; echo > ended", *slow)
    eventually(lambda: box.lines("started"))
    server = box.server_pid()
    os.kill(server, signal.SIGSTOP)
    box.write("go")
    eventually(lambda: box.lines("ended"))
    kill(server)
    box("wait", job)
    eventually(lambda: box.lines("told"))
    kill(box.server_pid())
    box("jobs")
    box.write("finish")
    assert eventually(lambda: "done" in box.lines("told") and box.lines("told")) == ["succeeded", "done"]


def test_a_notify_command_that_fails_shows_in_status(box):
    job = box.submit("true", "--notify", "echo no route to the chat >&2; exit 6")
    notice = eventually(lambda: box.json("status", job)["notice"])
    assert notice == "its notify command failed: exit code 6: no route to the chat"


def test_a_job_after_a_task_that_is_already_blocked_names_that_tasks_root(box):
    box("cancel", box.submit("true", "--array", "1-5", "--begin", "2h"))
    box.submit("true", "--array", "1-5", "--after-each", "1")
    box.submit("true", "--array", "1-5", "--after-each", "2")
    job = box.submit("true", "--after", "3.3", *TELL)
    assert box.json("status", job)["blocked_by"] == "1.3"
    assert "is blocked: it runs after task 1.3" in eventually(lambda: box.lines("summary"))[0]


def test_stages_of_separate_jobs_that_would_make_too_many_links_are_refused(box):
    stages = ["{name: a, command: [a]}"] * 600 + ["{name: b, after: a, command: [b]}"] * 600
    box.write("stages.yaml", "\n---\n".join(stages))
    assert "too many jobs each wait for all 600 named 'a'" in box("submit", "stages.yaml", code=2).stderr
    assert box.json("jobs")["jobs"] == []


def test_a_notify_command_whose_directory_has_gone_says_so(box):
    (box.directory / "gone").mkdir()
    box("submit", "--begin", "2h", "--notify", "true", "--", "true", cwd=box.directory / "gone")
    (box.directory / "gone").rmdir()
    box("cancel", "1")
    assert "gone: No such file or directory" in eventually(lambda: box.json("status", "1")["notice"])


def test_tasks_that_share_an_output_file_write_whole_lines(box):
    halves = "printf a$ALLOT_TASK; touch $ALLOT_TASK; until [ -e 0 -a -e 1 ]; do sleep 0.02; done; echo b"
    box("wait", box.submit(halves, "--array", "0-1", "-o", "shared.log"))
    assert sorted(box.lines("shared.log")) == ["a0b", "a1b"]
    box("wait", box.submit("printf unfinished", "-o", "own.log"))
    assert (box.directory / "own.log").read_text() == "unfinished"
    assert "which is not a file" in box("wait", box.submit("true", "-o", "/proc/self/comm"), code=1).stdout
