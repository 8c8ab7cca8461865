import pytest

from intonaco import Client
from intonaco.errors import InputError
from tests.mesh.test_analyses import contents
from tests.spectral.test_pigments import AXIS, COBALT_BLUE, ULTRAMARINE, write


def test_spectra_get_the_same_pigments_here_in_the_mesh_and_live(client, artwork, tmp_path):
    table = write(tmp_path / "spots.csv", {"sky": COBALT_BLUE, "robe": ULTRAMARINE})
    Client("").spectra.identify(table, tmp_path / "local")
    response = client.spectra.identify(table, tmp_path / "mesh", artwork=artwork)
    assert contents(tmp_path / "local") == contents(tmp_path / "mesh")
    live = client.spectra.identify_one(AXIS, COBALT_BLUE)
    assert live.candidates[0].pigment == response.findings[0].candidates[0].pigment == "cobalt blue"
    with pytest.raises(InputError, match="all different"):
        client.spectra.identify_one([500, 500], [0.1, 0.2])
