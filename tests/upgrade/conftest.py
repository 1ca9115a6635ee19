import pytest

from tests.upgrade.versions import NEW_PYTHON, OLD_PYTHON, Version


@pytest.fixture
def old(project, env):
    assert OLD_PYTHON.exists(), "the release is not installed; run `make test-upgrade`"
    version = Version(OLD_PYTHON, project, env)
    yield version
    version.end_server()


@pytest.fixture
def new(project, env):
    version = Version(NEW_PYTHON, project, env)
    yield version
    version.end_server()
