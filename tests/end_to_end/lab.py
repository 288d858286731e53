"""A server with agents that join over TCP. Each has a home of its own, and pretends to be a node of FLEET."""

from driver import eventually

FLEET = """nodes:
  - {name: a, cpus: 8, devices: [{vendor: nvidia, type: gpu, model: H100, count: 4}]}
  - {name: b, cpus: 8, devices: [{vendor: nvidia, type: gpu, model: H100, count: 4}]}
"""
NOTE_START = "echo $ALLOT_NODE $ALLOT_ATTEMPT >> starts; echo $$ >> pids; "


class Lab:
    def __init__(self, allot, *flags, **options):
        self.allot = allot
        self.status = allot.listen(*flags, **options)
        self.token = allot("token", "create", "lab", "--role", "agent").stdout.strip()
        allot.write("fleet.yaml", FLEET)

    def start(self, name, *flags, home=None, **variables):
        env = {**self.allot.env, "ALLOT_HOME": f"{self.allot.directory}/{home or name}-home", "ALLOT_TOKEN": self.token}
        env = {**env, "ALLOT_SERVER": self.status["join"], **variables}
        return self.allot.start("agent", "--rehearse", "fleet.yaml", "--name", name, *flags, env=env)

    def join(self, name, *flags):
        agent = self.start(name, *flags)
        eventually(lambda: self.allot.nodes().get(name) == "up")
        return agent

    def refusal(self, name, **options):
        agent = self.start(name, **options)
        said = agent.communicate(timeout=60)[1]
        assert agent.returncode == 1
        return said
