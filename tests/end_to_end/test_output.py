"""Output is whole, or says where it is not: full disks, no descriptors, lost homes and supervisors that hang."""

import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from driver import ONE_GPU, UNTIL_GO, Allot, alive, eventually, kill, parent_of

TWO_NODES = "nodes: [{name: box, count: 2, cpus: 64, devices: [{vendor: nvidia, type: gpu}]}]"
MARK = re.compile(r"\n\[allot: output is left out here, since ([^\n]*)\]\n")
MIB = 2**20


def until(name):
    return UNTIL_GO.replace("go", name)


def numbers(last):
    return "".join(f"{number}\n" for number in range(1, last + 1))


class Disk:
    """A small file system, in a mount namespace that only this user enters."""

    def __init__(self, allot, folder, mebibytes, options=""):
        folder.mkdir(parents=True)
        script = f"mount -t tmpfs -o size={mebibytes}m,mode=700{options} none {folder} && echo && exec cat"
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        if not self.holder.stdout.readline():
            pytest.skip("mounting is not allowed here")
        allot.prefix = ["nsenter", f"--mount=/proc/{self.holder.pid}/ns/mnt", f"--wd={allot.directory}"]
        self.root = Path(f"/proc/{self.holder.pid}/root{folder}")
        self.size = mebibytes * MIB

    def fill(self):
        with pytest.raises(OSError, match="No space left"), (self.root / "ballast").open("ab") as ballast:
            ballast.write(bytes(self.size + MIB))

    def clear(self):
        (self.root / "ballast").unlink()


@pytest.fixture
def mount():
    """It comes before `allot` among a test's fixtures, so that it outlasts the server."""
    disks = []
    yield lambda *args: disks.append(Disk(*args)) or disks[-1]
    for disk in disks:
        disk.holder.communicate()


def await_hold(allot, job):
    eventually(lambda: any(f"output of job {job} is not being" in line for line in allot.lines("home/server.log")))


@pytest.mark.parametrize("crash", [False, True])
def test_output_waits_for_a_full_disk_and_then_is_whole(mount, allot, crash):
    disk = mount(allot, allot.home / "logs", 32)
    allot.rehearse(ONE_GPU)
    long = allot.submit(f"seq 1000; {until('full')}; seq 1001 900000")
    eventually(lambda: allot("logs", long).stdout == numbers(1000))
    disk.fill()
    allot.write("full")
    short = allot.submit("seq $ALLOT_TASK", "--array", "1-30", "-d", "gpu")
    await_hold(allot, long)
    await_hold(allot, short)
    if crash:
        kill(allot.server_pid())
    assert [allot.state(job) for job in (long, short)] == ["running"] * 2
    eventually(lambda: "held back, since the server's disk is full" in allot("status", long).stdout)
    disk.clear()
    assert allot.output(long) == numbers(900_000)
    assert allot.output(short) == "".join(map(numbers, range(1, 31)))
    assert allot.json("status", long)["notice"] == ""


def test_output_waits_for_a_server_that_is_out_of_descriptors(box):
    job = box.submit(f"echo $$ > pids; {UNTIL_GO}; seq 50000")
    box.pid_in("pids")
    server = box.server_pid()
    limits = resource.prlimit(server, resource.RLIMIT_NOFILE)
    resource.prlimit(server, resource.RLIMIT_NOFILE, (0, limits[1]))
    box.write("go")
    await_hold(box, job)
    resource.prlimit(server, resource.RLIMIT_NOFILE, limits)
    assert box.output(job) == numbers(50_000)


def test_a_full_disk_holds_up_neither_a_cancellation_nor_a_console(mount, allot):
    disk = mount(allot, allot.home / "logs", 8)
    allot.rehearse(ONE_GPU)
    disk.fill()
    job = allot.submit("echo unseen; sleep 600")
    await_hold(allot, job)
    allot("cancel", job)
    assert allot.shell("seq 1000").stdout == numbers(1000)
    allot("wait", job, code=1)
    for each in (job, str(int(job) + 1)):
        assert MARK.split(allot("logs", each).stdout) == ["", "the server's disk is full", ""]


def test_a_flood_is_cut_and_all_else_goes_on(mount, allot):
    disk = mount(allot, allot.home, 64)
    allot.rehearse(ONE_GPU)
    server = allot.server_pid()
    (disk.root / "ballast").write_bytes(bytes(20 * MIB))
    modest = allot.submit(f"seq 1000; {until('flooded')}; seq 1001 100000")
    flood = allot.submit(f"yes warning | head -c 100000000; touch flooded; {UNTIL_GO}; echo last words")
    assert allot.output(modest) == numbers(100_000)
    assert allot.output(allot.submit("echo new")) == "new\n"
    disk.clear()
    allot.write("go")
    before, reason, after = MARK.split(allot.output(flood))
    assert before == ("warning\n" * len(before[::8]))[: len(before)]
    assert len(before) > 10 * MIB
    assert "has had its share" in reason
    assert after.endswith("last words\n")
    assert [reason in allot.json("status", job)["notice"] for job in (flood, modest)] == [True, False]
    assert allot.server_pid() == server


def as_user(allot, name):
    return allot.env | {
        "ALLOT_SERVER": allot.json("server", "status")["url"],
        "ALLOT_TOKEN": allot("token", "create", name, "--role", "user").stdout.strip(),
    }


def test_one_users_many_floods_leave_room_for_the_others(mount, allot):
    disk = mount(allot, allot.home, 128)
    allot.rehearse(ONE_GPU, "--listen", "127.0.0.1:0", "--users", "all")
    (disk.root / "ballast").write_bytes(bytes(70 * MIB))
    floods = [allot.submit("yes | head -c 30000000") for _ in range(12)]
    allot("wait", *floods)
    assert "has only" in allot.json("server", "status")["warnings"][0]
    free = shutil.disk_usage(disk.root).free
    allot("server", "restart")
    allot("wait", allot.submit("yes | head -c 30000000"))
    assert shutil.disk_usage(disk.root).free > free - MIB, "a restart gives no new share"
    job = allot("submit", "--workdir", "/", "--", "seq", "100000", env=as_user(allot, "daemon")).stdout.strip()
    assert allot.output(job) == numbers(100_000)


def test_an_array_of_short_logs_leaves_inodes_for_the_others(mount, allot):
    mount(allot, allot.home, 128, ",nr_inodes=600")
    allot.rehearse(ONE_GPU, "--listen", "127.0.0.1:0", "--users", "all")
    array = allot.submit("echo done", "--array", "1-1000")
    eventually(lambda: "has had its share" in allot.json("status", array)["notice"])
    assert "inodes free" in allot.json("server", "status")["warnings"][0]
    job = allot("submit", "--workdir", "/", "--", "seq", "1000", env=as_user(allot, "daemon")).stdout.strip()
    assert allot.output(job) == numbers(1000)


def test_sweeps_that_would_fill_the_disk_are_refused(mount, allot):
    mount(allot, allot.home, 32)
    allot.rehearse(ONE_GPU)
    server = allot.server_pid()
    rows = allot.write("rows.csv", "path\n" + f"{'x' * 1000}\n" * 3000)
    tries = [allot("submit", "--begin", "1h", "--each", rows, "--", "true", code=None) for _ in range(12)]
    assert (tries[0].returncode, tries[-1].returncode) == (0, 1)
    assert "disk is too full to store" in tries[-1].stderr
    assert allot.output(allot.submit("seq 100000")) == numbers(100_000)
    assert allot.server_pid() == server


def test_tasks_wait_before_their_records_use_up_the_reserve(mount, allot):
    disk = mount(allot, allot.home, 4)
    allot.rehearse(ONE_GPU)
    server = allot.server_pid()
    array = allot.submit("true", "--array", "1-100000", "--output", "none", "--max-running", "2")
    disk.fill()
    eventually(lambda: "used up its reserve" in allot("why", array).stdout)
    assert "disk is too full" in allot("submit", "--", "true", code=1).stderr
    allot("cancel", array)
    disk.clear()
    eventually(lambda: allot("run", "--", "true", code=None).returncode == 0)
    assert allot.server_pid() == server


def test_one_users_large_outputs_leave_room_for_the_small_ones_of_others(mount, allot):
    mount(allot, allot.home, 64)
    allot.rehearse(ONE_GPU, "--listen", "127.0.0.1:0", "--users", "all")
    large = allot.submit("head -c 60M /dev/urandom > large", "--outputs", "large")
    eventually(lambda: "its files have to wait" in allot("logs", large).stdout)
    allot.write("project/small", "x" * 500_000)
    allot("snapshot", "project", env=as_user(allot, "daemon"))
    assert allot.state(large) == "running"
    allot("cancel", large)


def test_a_limit_cuts_each_jobs_logs_and_outlasts_a_restart(box):
    box("limit", "set", "default", "--logs", "1MiB")
    box("server", "restart")
    assert box.json("limit", "list")["applied"]["logs"] == MIB
    flood, modest = box.submit("seq 1000000"), box.submit("seq 100000")
    assert "left out, since the job's logs have reached the limit --logs 1MiB" in box("wait", flood).stdout
    before, _, after = MARK.split(box.output(flood))
    assert (before, after) == (numbers(1_000_000)[: len(before)], "")
    assert 0.9 * MIB < len(before) < 1.1 * MIB
    assert box.output(modest) == numbers(100_000)


@pytest.mark.parametrize("ending", ["stop", "crash"])
def test_a_server_starts_and_works_on_a_disk_that_something_else_keeps_full(mount, allot, ending):
    disk = mount(allot, allot.home, 32)
    allot.rehearse(ONE_GPU)
    allot("wait", allot.submit("true"))
    allot("server", "stop") if ending == "stop" else kill(allot.server_pid())
    disk.fill()
    allot.rehearse(ONE_GPU)
    server = allot.server_pid()
    for number in range(1, 21):
        disk.fill()
        allot("wait", allot.submit(f"echo {number} >> ran"))
    assert allot.lines("ran") == numbers(20).split()
    assert allot.server_pid() == server
    disk.clear()
    eventually(lambda: (disk.root / "reserve").stat().st_size == 4 * MIB)


def test_logs_that_are_removed_under_a_task_say_so_and_go_on(box):
    job = box.submit(f"echo first; {UNTIL_GO}; echo second")
    eventually(lambda: box("logs", job).stdout)
    shutil.rmtree(box.home / "logs")
    box.write("go")
    before, reason, after = MARK.split(box.output(job))
    assert (before, "removed" in reason, after) == ("", True, "second\n")


@pytest.mark.parametrize("removal", ["rm -r home", "rm -r home/*"])
def test_a_server_whose_home_is_deleted_leaves_the_next_one_alone(box, removal):
    job = box.submit("echo $$ > pids; while :; do echo old; sleep 0.02; done")
    eventually(lambda: box("logs", job).stdout)
    old = box.server_pid()
    # It cannot notice before the next server has the same job and attempt.
    os.kill(old, signal.SIGSTOP)
    subprocess.run(removal, shell=True, cwd=box.directory, check=True)
    box.rehearse(ONE_GPU)
    new = box.server_pid()
    assert box.submit(f"echo new; {UNTIL_GO}") == job
    eventually(lambda: box("logs", job).stdout)
    os.kill(old, signal.SIGCONT)
    eventually(lambda: not alive(old))
    assert not alive(box.pid_in("pids"))
    assert not (box.home / "stopped").exists()
    box.write("go")
    assert (box.output(job), box.server_pid()) == ("new\n", new)


def test_a_server_goes_with_a_home_that_is_moved(box):
    job = box.submit(f"echo before; {UNTIL_GO}; echo after")
    eventually(lambda: box("logs", job).stdout)
    old = box.server_pid()
    moved = Allot(box.directory)
    moved.home = box.home.rename(box.directory / "moved")
    moved.env["ALLOT_HOME"] = str(moved.home)
    try:
        box.rehearse(ONE_GPU)
        new = box.server_pid()
        assert box.output(box.submit("echo new")) == "new\n"
        assert moved.output(moved.submit("echo another")) == "another\n"
        assert len(list(moved.home.glob("nodes/box/*.socket"))) == 2
        box.write("go")
        assert (moved.output(job), moved.server_pid()) == ("before\nafter\n", old)
        moved("server", "backup", "copy")
    finally:
        moved.close()
    assert (moved.home / "stopped").exists()
    assert (box.output(job), box.server_pid()) == ("new\n", new)


@pytest.mark.parametrize("then", ["answers", "is cancelled", "dies"])
def test_a_supervisor_that_hangs_holds_up_only_its_own_task(allot, then):
    allot.rehearse(TWO_NODES)
    job = allot.submit(f"echo $$ >> pids; echo before; {UNTIL_GO}; echo after", "-d", "gpu")
    eventually(lambda: allot("logs", job).stdout)
    supervisor, node = parent_of(allot.pid_in("pids")), allot.tasks(job)[0]["node"]
    os.kill(supervisor, signal.SIGSTOP)
    try:
        allot("server", "restart")
        assert "does not answer" in allot.json("server", "status")["warnings"][0]
        assert allot.shell("echo $ALLOT_NODE", "-d", "gpu").stdout.strip() != node
        assert allot.shell("echo $ALLOT_NODE", "--require", f"node.name == {node}").stdout.strip() == node
        if then == "is cancelled":
            allot("cancel", job)
        assert allot.state(job) == "running"
    finally:
        os.kill(supervisor, signal.SIGKILL if then == "dies" else signal.SIGCONT)
    eventually(lambda: not allot.json("server", "status")["warnings"])
    if then == "is cancelled":
        allot("wait", job, code=1)
        assert not alive(allot.pid_in("pids"))
        return
    allot.write("go")
    assert allot.output(job) == "before\n" * (2 if then == "dies" else 1) + "after\n"
