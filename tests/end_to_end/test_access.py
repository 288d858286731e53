"""Who may take which route. The table follows docs/users.md, and is not made from the server's own."""

import getpass
import http.client
import itertools
import json
import os
import re

import pytest
from driver import ONE_GPU, PATIENCE, ROOT, UNTIL_GO, alive, eventually
from engine_stand_ins import stand_in

ME = getpass.getuser()  # The jobs' owner, so that their tasks run without root.
SITE = {"name": "s", "engine": "pbs", "poll": "500ms", "nodes": [{"name": "small", "cpus": 8}]}
WAITS = {"command": "true", "devices": "tpu", "restart": "always"}  # No node fits it, so only a call changes it.
SUBMISSION = {"jobs": [{"job": WAITS}], "context": {"directory": "/"}}
NUMBERS = itertools.count()

ADMINS = {"admin", "admin's session"}
OWNER = ADMINS | {"owner", "owner's session"}
USERS = OWNER | {"other user", "other user's session"}
AGENTS = ADMINS | {"agent"}
REVOKED = {f"revoked {who}{way}" for who in ("owner", "admin", "agent") for way in ("", "'s open connection")}
STRANGERS = REVOKED | {"no token", "unknown token", "revoked owner's session", "revoked admin's session"}
ANYONE = USERS | AGENTS | STRANGERS


class Caller:
    """A token on one connection."""

    def __init__(self, url, token=None):
        self.url, self.token = url, token
        self.connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=PATIENCE)
        self.connection.connect()
        self.connection.auto_open = False

    def send(self, method, path, body=None, **headers):
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        path = path if path.startswith("/") else f"/api/v1/{path}"
        self.connection.request(method, path, None if body is None else json.dumps(body), headers)

    def ask(self, method, path, body=None, **headers):
        self.send(method, path, body, **headers)
        return self.connection.getresponse()

    def __call__(self, path, body=None, status=200):
        response = self.ask("GET" if body is None else "POST", path, body)
        answer = json.load(response)
        assert response.status == status, answer
        return answer

    def session(self):
        return Caller(self.url, self("web/session", {"ticket": self("web/ticket", {})["ticket"]})["token"])


class Server:
    """A server on loopback, with a caller of every kind."""

    def __init__(self, allot):
        allot.rehearse(ONE_GPU, "--listen", "127.0.0.1:0")
        self.allot, self.url = allot, allot.json("server", "status")["url"]
        self.admin = Caller(self.url, allot("token", "create").stdout.strip())
        self.callers = {"no token": Caller(self.url), "unknown token": Caller(self.url, "allot_" + "0" * 32)}
        kinds = {"owner": ("user", ME), "other user": ("user", "bob"), "admin": ("admin", "cy"), "agent": ("agent", ME)}
        for who, (role, user) in kinds.items():
            self.callers[who], doomed = self.caller(role, user), self.caller(role, user)
            doomed("overview", status=403 if role == "agent" else 200)
            if role != "agent":
                self.callers[f"{who}'s session"] = self.callers[who].session()
                self.callers[f"revoked {who}'s session"] = doomed.session()
            self.admin(f"tokens/{doomed.name}/revoke", {})
            self.callers[f"revoked {who}"] = Caller(self.url, doomed.token)
            self.callers[f"revoked {who}'s open connection"] = doomed
        self.owner = self.caller("user", ME)

    def caller(self, role, user):
        made = self.admin("tokens", {"name": new_name(), "role": role, "user": user})
        caller = Caller(self.url, made["token"])
        caller.name, caller.env = made["name"], self.allot.env | {"ALLOT_SERVER": self.url, "ALLOT_TOKEN": caller.token}
        return caller

    def state(self):
        """All that a route can change."""
        lists = [self.admin(path) for path in ("jobs", "nodes", "tokens", "tenants", "limits", "pilots")]
        for each in lists[0]["jobs"]:
            del each["run_time"]
        return lists, self.admin("server")["pid"], sorted(self.allot.home.rglob("*.sqlite"))


@pytest.fixture
def server(allot):
    stand_in(allot, "pbs")
    return Server(allot)


def new_name():
    return f"n{next(NUMBERS)}"


# Each of these sets a server up for one call, and gives the call's "body" and what goes into its path.
def body(**members):
    return lambda server: {"body": members}


def job(server):
    return {"job": server.owner("jobs", SUBMISSION)["jobs"][0]["id"]}


def cancelled_job(server):
    return {"job": server.owner("jobs/{job}/cancel".format(**job(server)), {})["id"]}


def ended_job(server):
    [made] = server.owner("jobs", SUBMISSION | {"jobs": [{"job": {"command": "echo out"}}]})["jobs"]
    assert server.owner(f"jobs/{made['id']}?wait=60s")["state"] == "succeeded"
    return {"job": made["id"], "attempt": server.owner(f"jobs/{made['id']}/attempts")["attempts"][0]["id"]}


def ended_pilot(server):
    if not server.admin("pilots")["pilots"]:
        server.admin("sites", {"sites": [SITE | {"login": ["qsub() { false; }"]}]})
        server.owner("jobs", SUBMISSION | {"jobs": [{"job": {"command": "true", "require": ["node.site == s"]}}]})
        eventually(lambda: any(pilot["ended_at"] for pilot in server.admin("pilots")["pilots"]))
        server.admin("sites/s/remove", {})
        eventually(lambda: not server.admin("pilots")["sites"])
    return {"pilot": 1}


def running_job(**members):
    def set_up(server):
        [made] = server.owner("jobs", SUBMISSION | {"jobs": [{"job": {"command": ["sleep", "600"]}}]})["jobs"]
        eventually(lambda: server.owner(f"jobs/{made['id']}")["state"] == "running")
        return {"job": made["id"], "body": members}

    return set_up


def interactive_job(server):
    master, slave = os.openpty()
    run = server.allot.start("run", "--keep", "--", "sh", "-c", "echo $ALLOT_JOB; exec sleep 600", stdin=slave)
    number = run.stdout.readline().strip()
    run.kill()
    os.close(master)
    os.close(slave)
    return {"job": number}


def after(path, request, **call):
    """For a call that undoes `path`."""

    def set_up(server):
        server.admin(path, request)
        return {"body": request, **call}

    return set_up


def gone_node(server):
    allot, name = server.allot, new_name()
    env = server.caller("agent", ME).env | {"ALLOT_HOME": str(allot.directory / name)}
    fleet = allot.write("agent.yaml", f"nodes: [{{name: {name}, cpus: 1}}]")
    agent = allot.start("agent", "--rehearse", fleet, "--name", name, env=env)
    eventually(lambda: allot.nodes().get(name) == "up")
    agent.kill()
    eventually(lambda: allot.nodes()[name] != "up")
    return {"body": {"nodes": [name]}}


def upgrade(server):
    error = server.admin("run", status=426)["error"]
    return {"headers": {"Connection": "upgrade", "Upgrade": re.search(r"allot/\d+", error)[0]}}


TABLE = {
    "GET /": (ANYONE, None),
    "GET /app.js": (ANYONE, None),
    "GET /app.css": (ANYONE, None),
    "POST web/session": (ANYONE, lambda server: {"body": {"ticket": server.owner("web/ticket", {})["ticket"]}}),
    "POST web/ticket": ({"admin", "owner", "other user"}, None),
    "POST web/check": (USERS, body(**SUBMISSION)),
    "POST web/sign-out": (USERS, None),
    "GET run": (USERS, upgrade),
    "GET agent": (AGENTS, upgrade),
    "POST jobs": (USERS, body(**SUBMISSION)),
    "POST plan": (USERS, body(jobs=[{"job": WAITS}])),
    "POST convert": (USERS, body(text="command: id")),
    "GET jobs": (USERS, job),
    "GET jobs/{job}": (USERS, job),
    "GET jobs/{job}/tasks": (USERS, job),
    "GET jobs/{job}/why": (USERS, job),
    "GET jobs/{job}/outputs": (OWNER, ended_job),
    "POST files/missing": (USERS, body(objects=[])),
    "POST files/get": (USERS, body(objects=[])),
    # Those who get past the check of who they are hear what is wrong with their request.
    "POST files/put": (USERS, lambda server: {"body": "no archive", "status": 400}),
    "POST files/snapshots": (USERS, lambda server: {"body": {"manifest": "no digest"}, "status": 400}),
    "POST files/outputs": (ADMINS, lambda server: {"body": {"manifest": "", "attempt": 999}, "status": 409}),
    "GET jobs/{job}/attempts": (OWNER, ended_job),
    "GET jobs/{job}/attempts/{attempt}/log": (OWNER, ended_job),
    "POST jobs/{job}/cancel": (OWNER, job),
    "POST jobs/{job}/retry": (OWNER, cancelled_job),
    "POST jobs/{job}/scale": (OWNER, lambda server: job(server) | {"body": {"tasks": 2}}),
    "POST jobs/{job}/update": (OWNER, lambda server: job(server) | {"body": {"changes": {"priority": -1}}}),
    "POST jobs/{job}/hold": (OWNER, job),
    "POST jobs/{job}/release": (OWNER, job),
    "POST jobs/{job}/signal": (OWNER, running_job(signal="CONT")),
    "POST jobs/{job}/exec": (OWNER, running_job(command=["true"])),
    "POST jobs/{job}/detach": (OWNER, interactive_job),
    "GET jobs/{job}/visit": (OWNER, lambda server: job(server) | upgrade(server)),
    "POST bulk": (USERS, body(action="hold", targets=[])),  # It asks for each target whose it is: see test_users.py.
    "GET nodes": (USERS, None),
    "POST nodes/drain": (ADMINS, body(nodes=["box"])),
    "POST nodes/restore": (ADMINS, after("nodes/drain", {"nodes": ["box"]})),
    "POST nodes/remove": (ADMINS, gone_node),
    "GET devices": (USERS, None),
    "POST devices/drain": (ADMINS, body(devices=["0"])),
    "POST devices/restore": (ADMINS, after("devices/drain", {"devices": ["0"]})),
    "GET tokens": (ADMINS, None),
    "POST tokens": (ADMINS, body(role="admin")),
    "POST tokens/{name}/revoke": (ADMINS, lambda server: {"name": server.caller("user", ME).name}),
    "GET tenants": (USERS, None),
    "POST tenants": (ADMINS, body(tenants=[{"name": "t"}])),
    "POST tenants/{name}/remove": (ADMINS, after("tenants", {"tenants": [{"name": "t"}]}, name="t")),
    "GET profiles": (USERS, None),
    "POST profiles/forget": (USERS, body(name="unknown")),
    "GET limits": (USERS, None),
    "POST limits": (ADMINS, body(name="ada", limits={"devices": "1"})),
    "POST limits/{name}/remove": (ADMINS, after("limits", {"name": "ada", "limits": {"devices": "1"}}, name="ada")),
    "GET pilots": (ADMINS, None),
    "GET pilots/{pilot}/logs": (ADMINS, ended_pilot),
    "POST sites": (ADMINS, body(sites=[SITE])),
    "POST sites/{name}/remove": (ADMINS, after("sites", {"sites": [SITE]}, name="s")),
    "GET overview": (USERS, None),
    "GET history": (USERS, None),
    "GET timeline": (USERS, None),
    "GET usage": (USERS, None),
    "GET events": (USERS, None),
    "GET /metrics": (USERS, None),
    "GET openapi.json": (USERS, None),
    "GET server": (USERS, None),
    "POST server/resume": (USERS, None),  # As a submission does.
    "POST server/backup": (ADMINS, None),
    "POST server/stop": (ADMINS, None),
    "POST server/step-aside": (ADMINS, None),
}


def test_every_route_has_a_row(server):
    paths = server.admin("openapi.json")["paths"]
    documented = {f"{method.upper()} {path.removeprefix('/api/v1/')}" for path in paths for method in paths[path]}
    assert documented <= set(TABLE)
    # The document leaves out allot's own routes, which only the source lists.
    source = "".join(path.read_text() for path in (ROOT / "src/server").rglob("*.cpp"))
    declared = re.findall(r'"(GET|HEAD|POST|PUT|PATCH|DELETE)",\s*(?:\.path = )?"([^"]+)"', source)
    assert {" ".join(route) for route in declared} == set(TABLE)


@pytest.mark.parametrize("route", TABLE)
def test_a_route_answers_only_those_in_its_row(allot, server, route):
    (method, path), (allowed, set_up) = route.split(), TABLE[route]

    def status(who, call):
        with server.callers[who].ask(method, path.format(**call), call.get("body"), **call.get("headers", {})) as got:
            return got.status

    call = set_up(server) if set_up else {}
    before = server.state()
    for who in sorted(ANYONE - allowed):
        starts_second_session = path == "web/ticket" and who in USERS
        assert status(who, call) == (401 if who in STRANGERS else 409 if starts_second_session else 403), who
        assert server.state() == before, who

    for turn, who in enumerate(sorted(allowed)):
        call = set_up(server) if set_up and turn else call
        pid = server.admin("server")["pid"]
        usual = 101 if "headers" in call else 404 if path == "profiles/forget" else 200
        assert status(who, call) == call.get("status", usual), who
        if path in ("server/stop", "server/step-aside"):
            eventually(lambda pid=pid: not alive(pid))
            server = Server(allot)


def test_only_an_admin_retries_or_scales_a_direct_job(allot, server):
    admin, user = server.caller("admin", "ada"), server.caller("user", "ada")
    allot.write("hold")  # The engine starts nothing.
    flags = ["--site", allot.write("site.json", json.dumps(SITE)), "--direct", "--restart", "always"]
    direct = "jobs/" + allot("submit", *flags, "--", "true", env=admin.env).stdout.strip()
    for verb, request in (("scale", {"tasks": 2}), ("retry", {}), ("retry", {"changes": {"command": "id"}})):
        before = admin("jobs")
        refusal = user.ask("POST", f"{direct}/{verb}", request)
        assert refusal.status in (403, 409)  # A user's direct submission gets the latter.
        assert "only an admin" in json.load(refusal)["error"]
        assert admin("jobs") == before
        admin(f"{direct}/{verb}", request)
        user(f"{direct}/cancel", {})
        assert admin(f"{direct}?wait=60s")["state"] == "cancelled"


def test_revoking_a_token_ends_its_run_and_its_long_poll(allot, server):
    revoked, kept = server.caller("user", ME), server.caller("user", ME)
    runs = [
        allot.start("run", "--name", each.name, "--", "sh", "-c", f"echo $$ $ALLOT_JOB; {UNTIL_GO}", env=each.env)
        for each in (revoked, kept)
    ]
    (pid, ended), (_, going) = (run.stdout.readline().split() for run in runs)
    for each in (revoked, kept):
        each.send("GET", f"jobs/{going}?wait=60s")
    server.admin("overview")  # By its answer, the server has read the polls.

    allot("token", "revoke", revoked.name)
    assert revoked.connection.getresponse().status == 401
    assert runs[0].wait(PATIENCE) == 125
    assert "revoked" in runs[0].stderr.read()
    eventually(lambda: allot.state(ended) == "cancelled" and not alive(pid))
    allot.write("go")
    assert runs[1].wait(PATIENCE) == 0
    assert json.load(kept.connection.getresponse())["state"] == "succeeded"


def test_others_see_nothing_of_a_command_its_environment_or_its_paths(allot, server):
    owner, other, listener = server.owner, server.caller("user", "bob"), server.caller("user", "bob")
    events = listener.ask("GET", "events")
    allot.tool("secret-tool", f"echo secret; touch begun; {UNTIL_GO}")
    cases = [  # The owner's name for it, whether it cannot start, and its arguments.
        ("true", False, [allot.write("job.yaml", "command: TOKEN=secret true")]),
        ("train", True, ["--", "train --key secret"]),
        ("secret-program", True, ["--retries", "1", "--", "/secret-path/secret-program"]),
        ("true", True, ["--workdir", "/secret-path", "--", "true"]),
        ("given", False, ["--name", "given", "-e", "K=secret", "--", "printenv", "K"]),
        ("secret-tool", False, ["-d", "gpu", "--", "secret-tool"]),  # It holds the device.
        ("secret-tool", False, ["-d", "gpu", "--", "secret-tool"]),  # It waits for that one.
    ]
    ids = [allot("submit", *args, env=owner.env | {"INHERITED": "secret"}).stdout.strip() for _, _, args in cases]
    allot("wait", *ids[:-2], code=None)
    eventually((allot.directory / "begun").exists)

    paths = [route[4:] for route, (who, _) in TABLE.items() if route.startswith("GET") and "other user" in who]
    paths = {*paths, "jobs/{job}.0", "jobs/{job}/tasks?attempts=all"} - {"run", "events"}
    for path in sorted({path.format(job=each) for path in paths for each in ids}):
        response = other.ask("GET", path)
        assert (response.status, re.findall(rb".{0,40}secret.{0,40}", response.read())) == (200, []), path
    server.admin(f"tokens/{listener.name}/revoke", {})
    assert b"secret" not in events.read()

    for each, (name, cannot_start, _) in zip(ids, cases, strict=True):
        assert other(f"jobs/{each}")["name"] == ("given" if name == "given" else "job")
        for insider in (owner, server.callers["admin"]):
            assert insider(f"jobs/{each}")["name"] == name
            assert not cannot_start or "secret" in insider(f"jobs/{each}/tasks")["tasks"][0]["cause"]
    for caller, word, count in ((other, "secret", 0), (other, "true", 0), (other, "given", 1), (owner, "secret", 5)):
        assert len(caller(f"jobs?search={word}")["jobs"]) == count, word
