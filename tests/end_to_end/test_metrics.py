"""With a real Prometheus, whose programs scripts/test unpacks."""

import json
import os
import re
import shutil
import socket
import subprocess
import urllib.parse
import urllib.request

import pytest
import yaml
from driver import ROOT, UNTIL_GO, eventually

MONITORING = ROOT / "packaging/monitoring"
TOOLS = f"{ROOT}/build/prometheus/usr/bin:{os.environ['PATH']}"
PROMETHEUS, PROMTOOL = (shutil.which(name, path=TOOLS) for name in ("prometheus", "promtool"))
ODD_MODEL = 'Odd "one" \\ é'
FLEET = {
    "nodes": [
        {
            "name": os.uname().nodename,
            "cpus": 64,
            "devices": [{"vendor": "acme", "type": "fpga", "model": ODD_MODEL, "count": 2}],
        }
    ],
    "tenants": [{"name": "vision", "cells": [{"model": "Odd", "size": 1}]}],
}

pytestmark = pytest.mark.skipif(not PROMETHEUS, reason="Prometheus is not here")


def fetch(url, token=None):
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"} if token else {})
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read().decode()


@pytest.fixture
def busy(allot):
    """A GPU that gives readings and is shared, a fallback, a tenant, a site, and a job that waits."""
    allot.env["STAND_IN_GPUS"] = "A100,81920,8.0,1,0"
    fleet = allot.write("fleet.json", json.dumps(FLEET))
    allot.url = allot.json("server", "start", "--fleet", fleet, "--listen", "127.0.0.1:0")["url"]
    allot.token = allot("token", "create", "prometheus", "--role", "user").stdout.strip()
    allot.add_site(engine="slurm", nodes=[{"name": "small", "cpus": 1}])
    allot("run", "--", "false", code=1)
    allot.submit(UNTIL_GO, "-d", "0.25 gpu")
    allot.submit(UNTIL_GO, "-d", "gpu else fpga", "--tenant", "vision")
    allot.submit("true", "-d", "gpu", "--array", "1-7")
    return allot


@pytest.fixture
def query(busy):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    scrape = {"job_name": "allot", "authorization": {"credentials": busy.token}}
    scrape["static_configs"] = [{"targets": [busy.url.removeprefix("http://")]}]
    config = {"global": {"scrape_interval": "200ms"}, "scrape_configs": [scrape]}
    config["rule_files"] = [str(MONITORING / "alerts.yaml")]
    flags = [f"--config.file={busy.write('prometheus.json', json.dumps(config))}", f"--web.listen-address={address}"]
    busy.children.append(subprocess.Popen([PROMETHEUS, *flags, "--storage.tsdb.path=series"], cwd=busy.directory))

    def ask(expression):
        answer = json.loads(fetch(f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"))
        return [(each["metric"], float(each["value"][1])) for each in answer["data"]["result"]]

    def has_scraped():
        try:
            return ask("count_over_time(allot_build_info[1m]) > 2")
        except OSError:
            return False

    eventually(has_scraped)
    return ask


def test_metrics_need_a_token_and_satisfy_promtool(busy):
    with pytest.raises(OSError, match="401"):
        fetch(f"{busy.url}/metrics")
    subprocess.run(
        [PROMTOOL, "check", "metrics"], input=fetch(f"{busy.url}/metrics", busy.token), text=True, check=True
    )


def test_prometheus_reads_the_fleet_and_can_answer_every_rule_and_panel(busy, query):
    expected = {
        'allot_device_reserved_ratio{vendor="nvidia"}': 0.25,
        'sum(allot_device_reserved_ratio{type="fpga"})': 1,
        "allot_device_memory_bytes": 81920 * 2**20,
        "allot_device_temperature_celsius": 41,
        "allot_device_power_watts": 250,
        "allot_device_load_ratio": 0.62,
        'count(allot_device_health{state="healthy"})': 3,
        'allot_tasks{state="queued"}': 7,
        'allot_jobs{state="running"}': 2,
        'allot_option_granted_total{option="2"}': 1,
        'allot_attempts_ended_total{outcome="failed"}': 1,
        "allot_wait_seconds_count": 3,
        "allot_placement_seconds_count": 3,
        'allot_tenant_reserved_devices{tenant="vision",scope="own"}': 1,
        'allot_pilots{site="s",state="queued"}': 0,
    }
    assert {each: query(each)[0][1] for each in expected} == expected
    assert query('allot_device_health{type="fpga"}')[0][0]["model"] == ODD_MODEL

    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    for target in (target for panel in panels for target in panel["targets"]):
        assert query(target["expr"].replace("$node", ".*").replace("$__rate_interval", "1m")), target
    for rule in yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"][0]["rules"]:
        assert all(map(query, re.findall(r"allot_\w+", rule["expr"]))), rule
        assert query(rule["expr"]) == [], "nothing is wrong"
    busy.gpu_state("1 lost")
    assert eventually(lambda: query('allot_device_health{state=~"faulty|quarantined"} == 1'))[0][0]["index"] == "0"


def test_an_alert_fires_once_its_time_is_up(tmp_path):
    labels = {"node": "n", "type": "npu", "index": "3", "state": "faulty"}
    series = "allot_device_health{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"
    alert = {"exp_labels": labels | {"severity": "warning"}, "exp_annotations": {"summary": "npu 3 of n is faulty"}}
    looks = [{"eval_time": "0m", "exp_alerts": []}, {"eval_time": "2m", "exp_alerts": [alert]}]
    case = {"interval": "1m", "input_series": [{"series": series, "values": "1 1 1"}]}
    case["alert_rule_test"] = [look | {"alertname": "AllotDeviceOutOfService"} for look in looks]
    (tmp_path / "case.json").write_text(json.dumps({"rule_files": [str(MONITORING / "alerts.yaml")], "tests": [case]}))
    subprocess.run([PROMTOOL, "test", "rules", tmp_path / "case.json"], check=True)
