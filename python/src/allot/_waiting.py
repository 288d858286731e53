"""The standard library's ways to wait, typed so that what comes back is still known as allot's Future."""

from __future__ import annotations

import concurrent.futures
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from ._future import Future


class Waited(NamedTuple):
    done: set[Future]
    not_done: set[Future]


def as_completed(futures: Iterable[Future], timeout: float | None = None) -> Iterator[Future]:
    """Yields each future as it ends. `timeout` is in seconds, for all of them."""
    return cast("Iterator[Future]", concurrent.futures.as_completed(futures, timeout))


def wait(
    futures: Iterable[Future], timeout: float | None = None, return_when: str = concurrent.futures.ALL_COMPLETED
) -> Waited:
    """Waits until `return_when` is met, or for `timeout` seconds."""
    return cast(Waited, concurrent.futures.wait(set(futures), timeout, return_when))
