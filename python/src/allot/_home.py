"""The home of a personal server, which is started on demand."""

import os
import subprocess
from pathlib import Path

from ._endpoint import UnixEndpoint
from ._errors import UnreachableError


class Home:
    """$ALLOT_HOME, or else the one for this user and this host."""

    def __init__(self) -> None:
        self._root = Path(os.environ.get("ALLOT_HOME") or _state_directory() / "allot" / os.uname().nodename).absolute()
        self.endpoint = UnixEndpoint(self._root / "server.socket")

    def was_stopped(self) -> bool:
        return (self._root / "stopped").exists()

    def start_server(self) -> None:
        """Any command that needs a server starts one, and sees to it that many who do so at once get the same."""
        environment = {**os.environ, "ALLOT_HOME": str(self._root), "ALLOT_SERVER": ""}
        try:
            # Unlike that of `jobs`, the answer to `nodes` does not grow with the queue.
            done = subprocess.run(["allot", "nodes"], env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        except OSError as error:
            raise UnreachableError(
                f"no server runs in {self._root}, and the program 'allot' cannot be run to start one "
                f"({error.strerror}); put it on the PATH, or name a server in ALLOT_SERVER"
            ) from None
        if done.returncode != 0:
            complaint = done.stderr.decode(errors="replace").strip()
            raise UnreachableError(complaint or f"'allot' ended with {done.returncode}, and started no server")


def _state_directory() -> Path:
    chosen = os.environ.get("XDG_STATE_HOME", "")
    return Path(chosen) if chosen.startswith("/") else Path.home() / ".local/state"
