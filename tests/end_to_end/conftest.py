import pytest

pytest.register_assert_rewrite("driver")

from driver import ONE_GPU, Allot  # noqa: E402


@pytest.fixture
def allot(tmp_path):
    """A user on this machine as it is, with no server yet."""
    user = Allot(tmp_path)
    yield user
    user.close()


@pytest.fixture
def box(allot):
    """A user of a rehearsal with one GPU and many CPUs."""
    allot.rehearse(ONE_GPU)
    return allot
