"""How long `allot run -- true` takes from start to exit, with a server up."""

from statistics import median

import peers
from harness import ALLOT, print_table, server, spawn_loop

RUNS, ROUNDS = 300, 7


def run() -> None:
    with server(None) as allot:
        turns = [
            (spawn_loop(1, RUNS, "true", env=allot.env), spawn_loop(1, RUNS, ALLOT, "run", "--", "true", env=allot.env))
            for _ in range(ROUNDS)
        ]
    bare, ours = (median(seconds) / RUNS for seconds in zip(*turns, strict=True))
    each = {"true": bare, "allot run -- true": ours, "srun true": peers.srun(30) / 30}
    print_table(
        "One command, from start to exit",
        ["Command", "ms", "Times the bare command"],
        ([f"`{name}`", f"{1000 * seconds:.2f}", f"{seconds / bare:.1f}"] for name, seconds in each.items()),
    )
