from pathlib import Path

import pytest

from tests.cluster.servers import S3, Certificates, Postgres


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent) and not item.get_closest_marker("image"):
            item.add_marker(pytest.mark.cluster)


@pytest.fixture(scope="module")
def postgres():
    """A test that stops it starts it again. `new_database()` gives a test its own jobs."""
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def s3():
    """A test that stops it starts it again. `new_store()` gives a test its own models."""
    with S3() as server:
        yield server


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    from tests.cluster.trained import Trained  # the recipes are slow to import

    return Trained(tmp_path_factory.mktemp("trained"))
