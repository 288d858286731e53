"""What tasks have printed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ._server import LONGEST_PAGE, Server
from ._views import ENDED

LOOK_AGAIN = "200ms"


@dataclass
class Cursor:
    """How far one attempt's log has been read."""

    attempt: int
    task: int
    offset: int = 0
    ended: bool = False
    unfinished_line: bytearray = field(default_factory=bytearray)


class LogReader:
    """Reads the logs of one job or task, once."""

    def __init__(self, server: Server, id: str, channel: str | None) -> None:
        self._server = server
        self._route = f"jobs/{id}"
        self._channel = channel
        self._last_attempt = 0

    def whole(self) -> str:
        cursors = sorted(self._new_attempts(), key=lambda cursor: cursor.task)
        return "".join(_text(b"".join(self._read_on(cursor))) for cursor in cursors)

    def follow(self) -> Iterator[str]:
        self._server.post("server/resume")
        cursors: list[Cursor] = []
        # The state is asked for first: all that was written before the end is then still to be read.
        status = self._server.get(self._route)
        while True:
            cursors += self._new_attempts()
            for cursor in cursors:
                yield from self._new_lines(cursor)
            if status["state"] in ENDED:
                return
            cursors = [cursor for cursor in cursors if not cursor.ended]
            self._server.raise_if_stopped()
            status = self._server.get(self._route, wait=LOOK_AGAIN)

    def _new_attempts(self) -> Iterator[Cursor]:
        while True:
            page = self._server.get(f"{self._route}/attempts", after=self._last_attempt, limit=LONGEST_PAGE)
            for attempt in page["attempts"]:
                self._last_attempt = attempt["id"]
                yield Cursor(attempt["id"], attempt["task"])
            if len(page["attempts"]) < LONGEST_PAGE:
                return

    def _read_on(self, cursor: Cursor) -> Iterator[bytes]:
        while True:
            route = f"{self._route}/attempts/{cursor.attempt}/log"
            excerpt, headers = self._server.fetch(route, channel=self._channel, **{"from": cursor.offset})
            cursor.offset, cursor.ended = int(headers["Allot-Next"]), headers["Allot-Ended"] == "true"
            yield excerpt
            if headers["Allot-More"] != "true":
                return

    def _new_lines(self, cursor: Cursor) -> Iterator[str]:
        """Only whole ones, so that neither a character is cut nor two tasks' output mixed within a line."""
        for excerpt in self._read_on(cursor):
            cursor.unfinished_line += excerpt
            if b"\n" in excerpt:
                *lines, cursor.unfinished_line = cursor.unfinished_line.split(b"\n")
                yield from map(_text, lines)
        if cursor.ended and cursor.unfinished_line:
            yield _text(cursor.unfinished_line)


def _text(raw: bytes | bytearray) -> str:
    return raw.decode(errors="replace")
