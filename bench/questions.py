"""How long another client's `status` waits during a large request, and what large queues and listings cost."""

import contextlib
import os
import signal
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import ALLOT, Server, check, cpu_seconds, gpu_fleet, mebibytes, print_table, server, wait_until, write_json

JOBS, PLANNED, LISTED = 200_000, 200_000, 1_000_000
ROWS, FOLLOWERS, RUNS = 1_000_000, 100_000, 20_000
ARRAYS = (5_000, 50_000)
Arguments = tuple[str | Path | int, ...]


@dataclass
class Cost:
    seconds: float
    longest_wait: float
    client_mebibytes: float


def longest_wait(allot: Server, watched: str, goes_on: Callable[[], bool]) -> float:
    """Times the whole of `allot status` of a queued job, again and again."""
    longest = 0.0
    while goes_on():
        asked = time.monotonic()
        allot("status", watched)
        longest = max(longest, time.monotonic() - asked)
        time.sleep(0.01)
    return longest


def beside(allot: Server, watched: str, arguments: Arguments, program: str | Path = ALLOT, code: int = 0) -> Cost:
    start = time.monotonic()
    report = allot.directory / "peak"
    command = list(map(str, ["time", "--quiet", "--format=%M", f"--output={report}", program, *arguments]))
    with subprocess.Popen(command, env=allot.env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as asking:
        longest = longest_wait(allot, watched, lambda: asking.poll() is None)
    check(asking.returncode == code, f"{arguments} failed")
    return Cost(time.monotonic() - start, longest, int(report.read_text()) / 1024)


def pruning(allot: Server, watched: str, old: str) -> list[str]:
    """Makes every job that has ended old. The logs of `old` are the last to go."""
    allot("server", "stop", "--json")
    with contextlib.closing(sqlite3.connect(allot.directory / "home/state.sqlite")) as store, store:
        store.execute("UPDATE jobs SET ended_at = 0 WHERE ended_at IS NOT NULL")
    logs = allot.directory / "home/logs" / old
    check(logs.exists(), "there is nothing to prune")
    allot("server", "start", "--rehearse", allot.directory / "fleet.json", "--keep", "1h", "--json")
    start = time.monotonic()
    longest = longest_wait(allot, watched, logs.exists)
    return [f"{time.monotonic() - start:.2f}", f"{longest * 1000:.0f}"]


def finished_array(allot: Server, size: int) -> str:
    """Every other task fails, so no two neighbours share a run."""
    script = "exit $((ALLOT_TASK % 2))"
    job = allot("submit", "-d", "gpu", "--array", f"1-{size}", "--output", "none", "--", "sh", "-c", script).strip()
    subprocess.run([ALLOT, "wait", job], env=allot.env, stdout=subprocess.DEVNULL, check=False)
    check(allot.json("status", job)["tasks"]["failed"] == size // 2, "the array did not run")
    return job


def array_costs(allot: Server, pid: int, jobs: list[str]) -> Iterator[list[str]]:
    def milliseconds(command: str, target: str, times: int) -> float:
        before = cpu_seconds(pid)
        for _ in range(times):
            allot(command, target)
        return (cpu_seconds(pid) - before) * 1000 / times

    for title, command, suffix, times in [
        ("`tasks`", "tasks", "", 5),
        ("`status` of one task", "status", ".5", 200),
        ("`logs` of one task", "logs", ".5", 200),
    ]:
        small, large = (milliseconds(command, job + suffix, times) for job in jobs)
        yield [title, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}"]


def restart(allot: Server, pid: int, watched: str) -> float:
    os.kill(pid, signal.SIGKILL)
    wait_until("the server has gone", lambda: not Path(f"/proc/{pid}/fd/0").exists(), pause=0.01)
    start = time.monotonic()
    allot("status", watched)
    return time.monotonic() - start


def print_costs(title: str, costs: dict[str, Cost]) -> None:
    print_table(
        title,
        ["Request", "Seconds", "The longest `status`, ms", "The client's peak, MiB"],
        (
            [request, f"{cost.seconds:.2f}", f"{cost.longest_wait * 1000:.0f}", f"{cost.client_mebibytes:.0f}"]
            for request, cost in costs.items()
        ),
    )


def questions() -> None:
    with server(gpu_fleet(8, 2, 64)) as allot:
        pid = allot.json("server", "status")["pid"]
        arrays = [finished_array(allot, size) for size in ARRAYS]
        loud = allot("submit", "--", "head", "-c", "2G", "/dev/zero").strip()
        allot("wait", loud)
        heads = [f"{size:,} tasks" for size in ARRAYS]
        print_table(
            "The server's CPU for a finished array, in ms", ["", *heads, "Ratio"], array_costs(allot, pid, arrays)
        )

        allot("submit", "-d", "2 gpu", "--replicas", 8, "--", "sleep", 3600)  # So that all else waits for room.
        jobs = ({"name": f"run-{n}", "command": ["train", f"--seed={n}"], "devices": "gpu"} for n in range(JOBS))
        watched = allot("submit", "-d", "gpu", "--", "true").strip()
        file = write_json(allot.directory / "jobs.jsonl", jobs)
        costs = {f"`submit` of {JOBS:,} jobs": beside(allot, watched, ("submit", file))}
        memory = [mebibytes(pid, "VmHWM"), mebibytes(pid, "VmRSS")]
        check(allot.json("server", "status")["unfinished_jobs"] == JOBS + 2, "not every job is queued")

        array = allot("submit", "-d", "gpu", "--array", f"1-{LISTED}", "--", "true").strip()
        plan = ("plan", "--cpus", "0.001", "--array", f"1-{PLANNED}")
        requests: dict[str, Arguments] = {
            f"`plan` of {PLANNED:,} tasks": plan,
            "the same, with `--json`": (*plan, "--json"),
            "`jobs --json`": ("jobs", "--json"),
            f"`tasks --json` of {LISTED:,}": ("tasks", array, "--json"),
            "`jobs --state`, which finds nothing": ("jobs", "--state", "cancelled"),
            f"`usage` of {sum(ARRAYS):,} attempts": ("usage",),
            "`server backup`": ("server", "backup", allot.directory / "copy"),
            "`top --once`": ("top", "--once"),
            "`why` of the last job": ("why", array),
        }
        costs |= {title: beside(allot, watched, arguments) for title, arguments in requests.items()}
        print_costs("Beside one large request", costs)

        seconds = restart(allot, pid, watched)
        status = allot.json("server", "status")
        check(status["unfinished_jobs"] == JOBS + 3, "jobs were lost")
        print_table(
            f"{JOBS:,} queued jobs, each with its own name and command",
            ["The server's peak, MiB", "Then", "After a restart", "A restart, seconds"],
            [[*(f"{each:.0f}" for each in (*memory, mebibytes(status["pid"], "VmHWM"))), f"{seconds:.2f}"]],
        )
        print_table(
            "Pruning those arrays and a log of 2 GiB from among them",
            ["Seconds", "The longest `status`, ms"],
            [pruning(allot, watched, loud)],
        )


def changes() -> None:
    with server(gpu_fleet(1, 1, 64)) as allot:
        later = ("--begin", "5h")
        watched = allot("submit", *later, "--", "true").strip()
        sweep, root = int(watched) + 1, int(watched) + 2
        rows = allot.directory / "rows.csv"
        rows.write_text("lr,seed,model\n" + "".join(f"0.{n},{n},resnet{n % 50}\n" for n in range(ROWS)))
        followers = [{"command": ["true"], "after": "root"}] * FOLLOWERS
        pipeline = write_json(
            allot.directory / "jobs.jsonl", [{"name": "root", "command": ["true"], "begin": "5h"}, *followers]
        )
        requests: dict[str, Arguments] = {
            f"`submit --each` of {ROWS:,} rows": ("submit", *later, "--each", rows, "--", "true"),
            "`update` of that": ("update", sweep, "--priority", 1),
            "`tasks --csv` of that": ("tasks", sweep, "--csv"),
            f"`submit` of a job with {FOLLOWERS:,} that run after it": ("submit", pipeline),
            "`cancel` of that job": ("cancel", root),
            f"`submit` of an array of {RUNS:,} separate ranges": (
                "submit",
                *later,
                "--array",
                f"1-{2 * RUNS}:2",
                "--",
                "true",
            ),
        }
        costs = {title: beside(allot, watched, each) for title, each in requests.items()}

        lines = [{"env": {"lr": n, "seed": n, "model": "vit"}} for n in range(ROWS)]
        body = write_json(allot.directory / "body.json", [{"changes": {"each": lines}}])
        post: Arguments = ("--fail", "--silent", "--unix-socket", allot.directory / "home/server.socket", "--json")
        url = f"http://localhost/api/v1/jobs/{sweep}/update"
        costs["new lines for that sweep, through the API"] = beside(allot, watched, (*post, f"@{body}", url), "curl")
        check(allot.json("tasks", f"{sweep}.7")["tasks"][0]["parameters"]["model"] == "vit", "the old lines stayed")
        run = ("run", "--quiet", "--after", root, "--each", rows, "--", "true")
        costs["`run --each` of as many rows, until it is found to be blocked"] = beside(allot, watched, run, code=125)
        print_costs("Beside one large change", costs)
        wait_until("the last follower is blocked", lambda: allot.json("status", root + FOLLOWERS)["blocked_by"])


def direct_jobs() -> None:
    with server(gpu_fleet(1, 1, 64)) as allot:
        watched = allot("submit", "--begin", "5h", "--", "true").strip()
        # Its engine takes no job, so that all stay in allot.
        site = {"name": "closed", "engine": "pbs", "login": ["exit 1"], "nodes": [{"name": "any"}]}
        direct = ("submit", "--direct", "--site", write_json(allot.directory / "site.json", [site]))
        rows = allot.directory / "rows.csv"
        rows.write_text("seed\n" + "".join(f"{n}\n" for n in range(JOBS)))
        jobs = write_json(allot.directory / "jobs.jsonl", ({"command": ["train", str(n)]} for n in range(JOBS)))
        requests: dict[str, Arguments] = {
            f"`submit --direct --each` of {JOBS:,} rows": (*direct, "--each", rows, "--", "true"),
            f"`submit --direct` of {JOBS:,} jobs": (*direct, jobs),
        }
        costs = {title: beside(allot, watched, each) for title, each in requests.items()}
        check(allot.json("server", "status")["unfinished_jobs"] == JOBS + 2, "not every job is queued")
        costs["`cancel --name` of those"] = beside(allot, watched, ("cancel", "--name", "train*"))
        check(allot.json("server", "status")["unfinished_jobs"] == 2, "not every job is cancelled")
        print_costs("Beside direct jobs", costs)


def run() -> None:
    questions()
    changes()
    direct_jobs()
