"""Real engines, each started on loopback by the script of its name. scripts/test-engines installs them."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

pytest.register_assert_rewrite("driver")

from driver import BUILD, Allot  # noqa: E402

HERE = Path(__file__).parent


@contextmanager
def engine(name):
    """The variables with which its commands reach it."""
    directory = Path(tempfile.mkdtemp(prefix="engine"))  # Short, for the sake of Unix sockets.
    tools = Path(os.environ.get("ALLOT_ENGINE_TOOLS", BUILD / "engines")) / name / "tools"
    if tools.exists():
        (directory / "tools").symlink_to(tools)
    subprocess.run([HERE / f"{name}.sh", "up", directory], check=True)
    try:
        listed = subprocess.check_output(["bash", "-c", '. "$0/env" && env -0', directory], text=True)
        found = dict(entry.partition("=")[::2] for entry in listed.split("\0") if entry)
        yield {key: value for key, value in found.items() if os.environ.get(key) != value} | {"ENGINE": str(directory)}
    finally:
        subprocess.run([HERE / f"{name}.sh", "down", directory], check=True)
        shutil.rmtree(directory, ignore_errors=True)


@pytest.fixture(scope="module")
def nomad():
    with engine("nomad") as variables:
        yield variables


@pytest.fixture
def allot(tmp_path):
    user = Allot(tmp_path)
    yield user
    user.close()
