import uuid

import pytest

from benchmarks.running import running_mesh
from tests.mesh.probing import Collector


@pytest.fixture(scope="session")
def collector():
    with Collector() as running:
        yield running


@pytest.fixture(scope="session")
def mesh(tmp_path_factory, collector):
    """One real mesh for the tests that leave it running."""
    with running_mesh(tmp_path_factory.mktemp("mesh"), otlp_endpoint=collector.url) as running:
        yield running


@pytest.fixture
def client(mesh):
    with mesh.client() as connected:
        yield connected


@pytest.fixture
def artwork(client):
    """The name of a new artwork, with the surface `wall` and the campaign `spring`."""
    id = f"a-{uuid.uuid4().hex[:8]}"
    client.gateway.filing(id, "wall", "spring")
    return f"artworks/{id}"
