import pytest

from intonaco import Client
from tests.imaging.drawn_panel import panel, write_envi
from tests.mesh.test_analyses import contents


@pytest.mark.parametrize("command", ["underdrawing", "false_colour"])
def test_a_cube_gives_the_same_layers_here_and_in_the_mesh(command, client, artwork, tmp_path):
    scan = write_envi(tmp_path / "scan.hdr", panel()[0])
    getattr(Client("").image, command)(scan, tmp_path / "local", pixel_mm=0.25)
    response = getattr(client.image, command)(
        scan, tmp_path / "mesh", pixel_mm=0.25, artwork=artwork
    )
    assert contents(tmp_path / "local") == contents(tmp_path / "mesh")
    inputs = client.gateway.layers.get(response.record.layer).provenance.inputs
    assert [it.transform.matrix[0] for it in inputs] == [0.25, 0.25]
