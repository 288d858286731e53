"""What `export` writes and refuses. Whether engines take it as it is meant is for tests/engines."""

import contextlib
import json
import re
import sqlite3
import subprocess

import pytest
import yaml
from driver import HOSTILE_WORDS, UNTIL_GO, eventually, kill
from engine_stand_ins import stand_in

ENGINES = ["slurm", "htcondor", "kubernetes", "nomad", "pbs", "lsf"]
OPENPAI = """
protocolVersion: 2
name: demo
type: job
prerequisites: [{type: dockerimage, name: image, uri: python:3}]
defaults: {virtualCluster: VC}
taskRoles:
  main:
    {instances: COUNT, dockerImage: image, commands: [env], resourcePerInstance: {cpu: 4, memoryMB: 8192, gpu: GPUS}}
"""


def export(allot, engine, *args, code=0):
    return allot("export", "--to", engine, *args, code=code)


def objects(allot, *args):
    return list(yaml.safe_load_all(export(allot, "kubernetes", *args).stdout))


def pod_of(allot, *args):
    return objects(allot, *args)[-1]["spec"]["template"]


def submit_file(allot, *args):
    return dict(re.findall(r"(?m)^(\S+) = (.*)$", export(allot, "htcondor", *args).stdout))


def openpai(allot, gpus=4, count=1, tenant="default"):
    return allot.write(
        "pai.yaml", OPENPAI.replace("GPUS", str(gpus)).replace("COUNT", str(count)).replace("VC", tenant)
    )


def kind(name, model, count, *engine_args):
    devices = [{"vendor": "nvidia", "type": "gpu", "model": model, "count": count}] * (count > 0)
    return {"name": name, "cpus": 32, "devices": devices, "engine_args": engine_args}


def site(allot, engine, *kinds, **keys):
    return allot.write(
        "site.json", json.dumps({"name": "s", "engine": engine, "poll": "500ms", "nodes": kinds, **keys})
    )


def directives(allot, site_file, *args):
    return re.findall(
        r"(?m)^#(?:SBATCH|PBS|BSUB) (.*)", allot("export", "--site", site_file, *args, "--", "true").stdout
    )


@pytest.mark.parametrize("size", [["--mem=400G"], ["--mem", "400G"], ["--mem 400G"], ["-c", "400"], ["-N400"]])
def test_the_size_of_a_pilot_does_not_override_that_of_a_job(allot, size):
    site_file = site(allot, "slurm", kind("big", "H100", 4, *size, "--mem-bind=local", "--gres=gpu:4"))
    flags = directives(allot, site_file, "-d", "gpu", "--memory", "1GiB")
    assert "--mem-bind=local" in flags
    assert not any("400" in flag for flag in flags)


@pytest.mark.parametrize("engine", ENGINES)
def test_what_cannot_be_said_is_refused_or_named_in_the_output(allot, engine):
    flags, named = ["-d", "0.5 gpu"], "'0.5 gpu'"
    refusal = export(allot, engine, *flags, "--", "true", code=2)
    assert (refusal.stdout, f"{named} cannot be said to" in refusal.stderr) == ("", True)
    assert f"# Left out: {named} cannot be said to" in export(allot, engine, *flags, "--lossy", "--", "true").stdout
    assert "0.5 gpu" in export(allot, engine, *flags, "--lossy", "--json", "--", "true").stdout


@pytest.mark.parametrize("engine", ["slurm", "pbs", "lsf"])
def test_a_batch_script_keeps_text_as_text(allot, engine):
    words = [*HOSTILE_WORDS, "\x1b[0m"]
    show = ["sh", "-c", 'printenv WORD; printf "<%s>" "$@"', "sh"]
    job = allot.write("job.json", json.dumps({"command": show + words, "env": {"WORD": "".join(words)}}))
    script = export(allot, engine, job).stdout
    printed = subprocess.check_output(["bash", "-c", script], env={"PBS_O_WORKDIR": "/", "PATH": "/usr/bin:/bin"})
    assert printed.decode() == "".join(words) + "\n" + "".join(f"<{word}>" for word in words)
    assert not re.search(r"(?m)^#(BSUB -H|SBATCH --hold)", script)
    assert "the name" in export(allot, engine, "--name", 'a\n"b', job, code=2).stderr


@pytest.mark.parametrize("engine", ENGINES)
def test_bytes_that_are_not_text_arrive(allot, engine):
    done = allot(
        "export", "--to", engine, "--json" if engine == "nomad" else "--lossy", "--", "echo", b"\xff", text=False
    )
    assert b"\xff" in done.stdout if engine == "htcondor" else b"377" in done.stdout


def test_flags_name_the_resource(allot):
    fleet = ["--fleet", allot.write("f.yaml", "nodes: [{name: n, cpus: 8, devices: [{vendor: x.y.com, type: z}]}]")]
    for flags, resource in [(fleet, "x.y.com/z"), (["--default-device", "a.b.com/c"], "a.b.com/c")]:
        (container,) = pod_of(allot, openpai(allot), *flags)["spec"]["containers"]
        assert container["resources"]["limits"] == {"cpu": "4", "memory": "8192Mi", resource: "4"}
    assert objects(allot, openpai(allot), "--dra")[0]["kind"] == "ResourceClaimTemplate"


def test_hived(allot):
    names = ["--hived", "--device-env", "NVIDIA_VISIBLE_DEVICES,C_VISIBLE_DEVICES"]
    pod = pod_of(allot, openpai(allot, count=2, tenant="vision"), *names)
    request = yaml.safe_load(pod["metadata"]["annotations"]["hivedscheduler.microsoft.com/pod-scheduling-spec"])
    assert (request["virtualCluster"], request["priority"], request["leafCellNumber"]) == ("vision", 10, 4)
    assert request["affinityGroup"]["members"] == [{"podNumber": 2, "leafCellNumber": 4}]
    (container,) = pod["spec"]["containers"]
    assert set(container["resources"]["limits"]) == {
        "cpu",
        "memory",
        "hivedscheduler.microsoft.com/pod-scheduling-enable",
    }
    granted = [each["name"] for each in container["env"] if "pod-leaf-cell-isolation" in str(each)]
    assert granted == ["C_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES"]

    env = pod_of(allot, openpai(allot, gpus=0), *names)["spec"]["containers"][0]["env"]
    assert [each["name"] for each in env if each.get("value") == "none"] == granted
    assert "ranks start together" in export(allot, "kubernetes", openpai(allot, count=2), code=2).stderr


def test_wmcores_attributes_and_extra_requirements(allot):
    parameters = {"GPUMemoryMB": 8000, "CUDACapabilities": ["10.0", "7.5"], "CUDARuntime": "11.8,12.2"}
    request = {"RequiresGPU": "required", "GPUParams": parameters, "JobExtraMatchRequirements": "A ||\n B"}
    lines = submit_file(allot, allot.write("request.json", json.dumps(request)))
    wanted = {"GPUMemoryMB": "8000", "GPUMinimumCapability": "7.5", "GPUMaximumCapability": "undefined"}
    wanted |= {"GPURuntime": "12.2", "ExtraMatchRequirements": "(A ||  B)"}
    assert {key: lines[f"MY.DESIRED_{key}"] for key in wanted} == wanted
    assert (lines["MY.RequiresGPU"], lines["request_gpus"]) == ("1", "1")
    assert re.findall(r'stringListMember\("(.*?)"', lines["requirements"]) == ["11.8", "12.2"]
    assert " && (A ||  B) && " in lines["requirements"]
    assert "written for htcondor" in export(allot, "nomad", "request.json", code=2).stderr

    for extra in ("true) || (true", 'A == "', "A // B"):
        allot.write("request.json", json.dumps(request | {"JobExtraMatchRequirements": extra}))
        assert "not one ClassAd expression" in export(allot, "htcondor", "request.json", "--lossy", code=2).stderr


def test_several_jobs(allot):
    jobs = allot.write("jobs.yaml", "{name: a, command: x, devices: gpu}\n---\n{name: a, command: y}")
    assert [each["metadata"]["name"] for each in objects(allot, jobs)] == ["a", "job2-a"]
    assert len(allot.json("export", "--to", "kubernetes", jobs)["items"]) == 2
    assert "\nrequest_gpus =\n" in export(allot, "htcondor", jobs).stdout.partition("queue 1")[2]
    assert "--into DIR" in export(allot, "slurm", jobs, code=2).stderr
    assert export(allot, "slurm", jobs, "--into", "out").stdout == "out/a.sh\nout/job2-a.sh\n"
    assert ["#SBATCH --gres=gpu:1" in allot.lines(f"out/{name}.sh") for name in ("a", "job2-a")] == [True, False]


def test_tests_are_resolved_against_a_sites_kinds(allot):
    typed = site(
        allot,
        "slurm",
        kind("a", "A100", 4, "--gres", "gpu:a100:4"),
        kind("h", "H100", 8, "--gpus-per-node=h100:8", "-p", "big"),
    )
    assert directives(allot, typed, "-d", "2 gpu, model == A100")[3:] == ["--gres gpu:a100:2"]
    assert "no kind of node of the site s fits 9 gpu" in allot("export", "--site", typed, "-d", "9 gpu", code=1).stderr
    assert "rule out the site s" in allot("export", "--site", typed, "--require", "node.site == t", code=1).stderr
    assert "runs slurm, not lsf" in export(allot, "lsf", "--site", typed, "-d", "gpu", code=2).stderr


def test_an_index_is_the_jobs_own_whatever_the_engine_counts(allot):
    script = export(allot, "lsf", "--array", "3,10-11", "--", "printenv", "ALLOT_TASK").stdout
    run = [subprocess.check_output(["bash", "-c", script], env={"LSB_JOBINDEX": n}, text=True) for n in "123"]
    assert run == ["3\n", "10\n", "11\n"]


@pytest.mark.parametrize("engine", ["pbs", "lsf"])
def test_direct_jobs_have_allots_life_cycle(allot, engine):
    stand_in(allot, engine)
    allot.write("mute")
    direct = ["--site", site(allot, engine, kind("a", "A100", 4)), "--direct"]
    script = (
        f"echo $ALLOT_JOB.$ALLOT_TASK $ALLOT_OPTION >> starts; {UNTIL_GO}; echo $ALLOT_ATTEMPT; [ $ALLOT_ATTEMPT = 2 ]"
    )
    job = allot.submit(
        script, *direct, "-d", "8 gpu else gpu", "--array", "4-6", "--max-running", "2", "--retries", "1"
    )
    later = allot.submit("echo later >> starts", *direct, "--after", job)
    eventually(lambda: allot.json("status", job)["tasks"]["running"] == 2)
    assert sorted(allot.lines("starts")) == [f"{job}.4 2", f"{job}.5 2"]
    assert len(list((allot.directory / "spool").iterdir())) == 1  # One array, though its submission got no answer.
    kill(allot.server_pid())
    assert [task["state"] for task in allot.tasks(job)] == ["running", "running", "queued"]
    allot("server", "stop")
    allot.write("go")
    allot("wait", job, later)
    assert (len(allot.lines("starts")), allot.lines("starts")[-1]) == (7, "later")
    assert [allot("logs", f"{job}.{task}").stdout for task in (4, 5, 6)] == ["1\n2\n"] * 3
    eventually(lambda: not any((allot.home / "pilots").iterdir()))


def test_a_direct_sweep_gives_each_task_its_own_line_and_stores_the_lines_once(allot):
    stand_in(allot, "pbs")
    direct = ["--site", site(allot, "pbs", kind("a", "A100", 4)), "--direct"]
    rows = allot.write("rows.csv", "x,optim.lr\n" + "".join(f"old{n},0.{n}\n" for n in range(600)))
    gate = allot.submit("true", "--begin", "1h")
    job = allot.submit("echo $x $optim_lr", *direct, "--each", rows, "--after-any", gate)
    kill(allot.server_pid())
    with contextlib.closing(sqlite3.connect(allot.home / "state.sqlite")) as store, store:
        [(document,)] = store.execute("SELECT document FROM definitions WHERE job = ?", [job])
        assert len(json.loads(document)["each"]) == 1
        store.execute("UPDATE parameters SET lines = '{' WHERE page = 0")
    allot("cancel", job, gate)
    allot("retry", f"{job}.0", f"{job}.299", f"{job}.599")
    allot("wait", job, code=1)
    assert "the line of task 0 is missing" in allot("logs", f"{job}.0").stdout
    assert [allot("logs", f"{job}.{task}").stdout for task in (299, 599)] == ["old299 0.299\n", "old599 0.599\n"]


def test_direct_jobs_take_turns_at_a_full_site_whichever_file_names_it(allot):
    stand_in(allot, "pbs")

    def submit(script, *flags, **keys):
        return allot.submit(script, "--direct", "--site", site(allot, "pbs", kind("a", "A100", 4), **keys), *flags)

    first = submit(UNTIL_GO, max_jobs=1)
    jobs = [submit("echo $ALLOT_JOB >> starts", max_jobs=1, poll=poll) for poll in ["100ms", "101ms"] * 3]
    allot("hold", jobs[0], jobs[1])
    allot("cancel", jobs[3])
    assert allot.output(submit("echo elsewhere", name="other")) == "elsewhere\n"
    assert "waits for room among the 1 job" in allot("why", jobs[2]).stdout
    kill(allot.server_pid())
    allot("release", jobs[0])
    allot.write("go")
    allot("wait", first, jobs[-1])
    allot("release", jobs[1])
    allot("wait", jobs[1])
    allot("retry", jobs[3])
    allot("wait", jobs[3])
    assert allot.lines("starts") == [jobs[n] for n in (0, 2, 4, 5, 1, 3)]


def test_direct_jobs_wait_for_a_site_that_does_not_answer(allot):
    job = allot.submit("echo done", "--site", site(allot, "pbs", kind("a", "A100", 4)), "--direct")
    # The command that fails is qsub at first, and then the one that looks for what that may have submitted.
    trouble = r"it waits for the site s: PBS says: .*q\w+: command not found"
    eventually(lambda: re.search(trouble, allot("why", job).stdout))
    allot("server", "stop")
    stand_in(allot, "pbs")
    assert allot.output(job) == "done\n"


def test_direct_jobs_that_are_refused(allot):
    pbs = ["--site", site(allot, "pbs", kind("a", "A100", 4)), "--direct"]
    for flags, code, said in [
        (["--direct"], 2, "go together"),
        (["--direct", "--site", "nowhere"], 2, "neither a site file nor"),
        ([*pbs, "-d", "0.5 gpu"], 2, "whole devices"),
        ([*pbs, "--ranks", "2"], 2, "pilots can"),
        ([*pbs, "--queue-timeout", "0s"], 2, "'queue_timeout'"),
        ([*pbs, "-d", "amd/gpu"], 1, "no kind of node"),
    ]:
        assert said in allot("submit", *flags, "--", "true", code=code).stderr
    assert allot.json("jobs")["jobs"] == []
