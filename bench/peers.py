"""Other schedulers, each running `/bin/true` so many times on two slots. Each function gives the seconds taken.

HyperQueue and RADICAL-Pilot listen on every interface, so this file runs itself in a network that has only loopback.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from harness import check, engine, output_of, scratch, spawn_loop, wait_until

TRUE = "/bin/true"
SLOTS = 2
HYPERQUEUE_CLUSTER = f"""
import os, sys, time
from hyperqueue.cluster import LocalCluster, WorkerConfig
with LocalCluster(os.path.abspath("server"), WorkerConfig(cores={SLOTS})):
    time.sleep(1)
    open("ready", "w").close()
    sys.stdin.read()
"""


def in_own_network(peer: str, count: int) -> float:
    with scratch() as directory:
        script = 'ip link set lo up && cd "$0" && exec "$@" >log 2>&1'
        env = dict(os.environ, HOME=str(directory), PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
        env["VIRTUAL_ENV"] = sys.prefix
        apart = ["--net", "--pid", "--fork", "--mount-proc"]  # Whatever it leaves running ends with it.
        output_of("unshare", *apart, "sh", "-c", script, directory, sys.executable, __file__, peer, count, env=env)
        return float((directory / "seconds").read_text())


def hyperqueue(count: int, keep_output: bool = False) -> float:
    """It polls once a second while it waits, so the end is that of a last task, which depends on all others."""
    from hyperqueue import Client, Job

    # Its worker forks for each task, so it must not share a process with the large heap that describes them.
    with subprocess.Popen([sys.executable, "-c", HYPERQUEUE_CLUSTER], stdin=subprocess.PIPE):
        wait_until("HyperQueue is up", Path("ready").exists)
        client = Client(os.path.abspath("server"))
        job = Job()
        streams = {} if keep_output else {"stdout": None, "stderr": None}
        tasks = [job.program([TRUE], **streams) for _ in range(count)]
        job.program(["date", "+%s.%N"], deps=tasks, stdout="end", stderr=None)
        description = job._build(client)  # Its Python is not what is measured.
        start = time.time()
        submitted = client.connection.submit_job(description)
        check(not client.connection.wait_for_jobs([submitted], lambda _: None), "HyperQueue's tasks failed")
    return float(Path("end").read_text()) - start


def radical_pilot(count: int) -> float:
    import radical.pilot as rp

    with rp.Session() as session:
        wanted = {"resource": "local.localhost", "runtime": 30, "cores": SLOTS, "gpus": SLOTS}
        pilot = rp.PilotManager(session=session).submit_pilots(rp.PilotDescription(wanted))
        manager = rp.TaskManager(session=session)
        manager.add_pilots(pilot)
        pilot.wait(rp.PMGR_ACTIVE, timeout=300)
        descriptions = [rp.TaskDescription({"executable": TRUE, "gpus_per_rank": 1}) for _ in range(count)]
        start = time.monotonic()
        tasks = manager.submit_tasks(descriptions)
        manager.wait_tasks(timeout=600)
        seconds = time.monotonic() - start
        check(all(task.state == rp.DONE for task in tasks), "RADICAL-Pilot's tasks failed")
    return seconds


def slurm(count: int) -> float:
    with scratch() as directory, engine("slurm", directory / "slurm") as env:
        start = time.monotonic()
        output_of("sbatch", f"--array=1-{count}", "--gres=gpu:h100:1", "--output=/dev/null", f"--wrap={TRUE}", env=env)
        ended = directory / "slurm/log/jobcomp.txt"
        wait_until("Slurm has run them", lambda: ended.read_text().count("JobState=COMPLETED") == count, pause=0.05)
        return time.monotonic() - start


def srun(count: int) -> float:
    with scratch() as directory, engine("slurm", directory / "slurm") as env:
        return spawn_loop(1, count, "srun", "--quiet", TRUE, env=env)


def htcondor(count: int) -> float:
    with scratch() as directory, engine("htcondor", directory / "pool") as env:
        jobs = directory / "pool/jobs"
        description = (
            f"executable = {TRUE}\ntransfer_executable = false\ninitialdir = {jobs}\nlog = log\n"
            f'request_gpus = 1\nrequire_gpus = DeviceName == "H100"\nqueue {count}\n'
        )
        start = time.monotonic()
        output_of("condor_submit", "-", env=env, stdin=description)
        done = "Normal termination (return value 0)"
        wait_until("HTCondor has run them", lambda: (jobs / "log").read_text().count(done) == count, pause=0.05)
        return time.monotonic() - start


if __name__ == "__main__":
    name, count = sys.argv[1], int(sys.argv[2])
    seconds = radical_pilot(count) if name == "radical" else hyperqueue(count, name == "hyperqueue-output")
    Path("seconds").write_text(str(seconds))
