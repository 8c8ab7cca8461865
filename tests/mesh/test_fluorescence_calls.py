import pytest

from intonaco import Client
from tests.mesh.test_analyses import contents
from tests.spectral.xrf_cubes import three_passages, write_cube


@pytest.mark.parametrize("call", ["maps", "recolour"])
def test_an_xrf_cube_gives_the_same_files_here_and_in_the_mesh(client, artwork, tmp_path, call):
    cube = write_cube(tmp_path / "scan.h5", three_passages(), axis=None)
    options = {"calibration": (0, 0.03)} | ({"elements": ["Hg"]} if call == "maps" else {})
    getattr(Client("").xrf, call)(cube, tmp_path / "local", **options)
    getattr(client.xrf, call)(cube, tmp_path / "mesh", artwork=artwork, **options)
    assert contents(tmp_path / "local") == contents(tmp_path / "mesh")
