import json

import pytest
from driver import ROOT

FLEET = (ROOT / "tests/acceptance/fleets/mixed.yaml").read_text()
CHAIN = ROOT / "examples/formats/stepchain.json"
GPU = {"GPUMemoryMB": 8000, "CUDACapabilities": ["8.10", "8.9"], "CUDARuntime": "12.4"}
NEED = "1 nvidia/gpu, memory >= 8000MiB, capability >= 8.9, runtimes has [12.4]"
TELL = ["--", "sh", "-c", "echo $ALLOT_STEP $ALLOT_JOB $ALLOT_OPTION $ALLOT_DEVICE_COUNT"]


def chain(kind, *parts, **top):
    numbered = {f"{kind}{number}": part for number, part in enumerate(parts, 1)}
    return json.dumps({"RequestType": f"{kind}Chain", f"{kind}Chain": len(parts), **numbered, **top})


def test_a_stepchain_runs_each_step_in_one_reservation(allot):
    allot.rehearse(FLEET)
    assert allot("run", CHAIN, *TELL).stdout == "generate 1 1 1\ndigitise 1 1 1\nreconstruct 1 1 1\n"
    allot.submit("sleep 600", "-d", "gpu, model == GH200")
    assert allot("run", CHAIN, *TELL).stdout.splitlines()[-1] == "reconstruct 3 2 1"
    assert "give one after '--'" in allot("submit", CHAIN, code=2).stderr


def test_a_taskchain_is_jobs_that_wait_for_their_inputs(allot):
    allot.rehearse(FLEET)
    tasks = [{"TaskName": "gen"}, {"TaskName": "reco", "InputTask": "gen", "RequiresGPU": "forbidden"}]
    request = allot.write("request.json", chain("Task", *tasks, RequiresGPU="required", GPUParams=GPU))
    assert allot("run", request, *TELL).stdout == "gen 1 1 1\nreco 2 1 0\n"
    first, second = allot("submit", request, "--", "false").stdout.split()
    allot("wait", first, code=1)
    assert f"runs after job {first}, which failed" in allot("why", second).stdout


@pytest.mark.parametrize(
    ("text", "devices"),
    [
        (json.dumps(GPU), NEED),
        (json.dumps({"GPUParams": json.dumps(GPU)}), NEED),
        (json.dumps(GPU | {"CUDARuntime": "12.10, 11.8"}), NEED.replace("12.4", "11.8, 12.10")),
        (json.dumps(GPU | {"CUDARuntime": ["12.4", "12.4.0"], "CUDARuntimeVersion": "12.4.131"}), NEED),
        (
            json.dumps(GPU | {"GPUName": "A, B", "CUDADriverVersion": "550.54.15"}),
            NEED + ', model == "A, B", driver >= 550.54.15',
        ),
        (json.dumps(GPU | {"CUDADriverVersion": "12.6"}), NEED + ", cuda >= 12.6"),
        (chain("Step", {}, {"GPUParams": "null"}, RequiresGPU="optional", GPUParams=GPU), NEED + " else none"),
        (chain("Step", {"RequiresGPU": "forbidden"}, RequiresGPU="required", GPUParams=GPU), None),
        (chain("Step", {"GPUParams": GPU}), None),
    ],
)
def test_the_request_for_devices(allot, text, devices):
    assert allot.convert(text)[0].get("devices") == devices


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *((json.dumps(GPU | {"GPUMemoryMB": bad}), "GPUMemoryMB") for bad in (0, 1.5, "8000", True, None)),
        *((json.dumps(GPU | {"CUDACapabilities": bad}), "CUDACapabilities") for bad in ([], "7.5", ["7"], ["a.b"])),
        (json.dumps(GPU | {"GPUName": "x" * 101}), "GPUName"),
        (json.dumps(GPU | {"GPUMemory": 1}), "did you mean 'GPUMemoryMB'?"),
        (chain("Step", {"RequiresGPU": "required", "GPUParams": "{}"}), "'GPUMemoryMB' is missing"),
        (chain("Step", {"RequiresGPU": "required", "GPUParams": "{"}), "GPUParams: not valid JSON"),
        (chain("Step", {"RequiresGPU": "required"}), "there are no GPUParams"),
        (chain("Step", {"RequiresGPU": "yes"}), "RequiresGPU"),
        (chain("Step", {}, Step2={}), "there is a Step2"),
        (chain("Task", {"InputTask": "nope"}), "no earlier task is named 'nope'"),
        ('{"RequestType": "StoreResults"}', "StoreResults"),
    ],
)
def test_bad_requests_name_the_cause(allot, text, said):
    assert said in allot.refusal(text)


def test_a_classad_is_kept_and_named_and_a_slip_is_too(allot):
    text = chain("Step", {"RequireGPU": "required"}, JobExtraMatchRequirements='A == "b"', SubRequestType="RelVal")
    assert allot.convert(text)[0]["engine_require"] == {"htcondor": 'A == "b"'}
    said = allot("submit", allot.write("request.json", text), "--", "true", code=2).stderr
    assert ["only htcondor" in said, "'RequireGPU'" in said, "SubRequestType" in said] == [True, True, False]
