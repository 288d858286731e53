"""The format of server-sent events."""

from collections.abc import Iterable, Iterator


def read_events(lines: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The name and data of each event. A keep-alive comes as one with neither, so that the reader gets a turn."""
    name = data = b""
    for line in lines:
        field, colon, value = line.rstrip(b"\r\n").partition(b":")
        if field == b"event":
            name = value.strip()
        elif field == b"data":
            data += value
        elif colon and not field:
            yield b"", b""
        elif not field:
            yield name, data
            name = data = b""
