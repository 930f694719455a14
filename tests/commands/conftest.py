import pytest


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def scratch(tmp_path_factory):
    """A folder to give as TMPDIR."""
    return tmp_path_factory.mktemp("tmp")
