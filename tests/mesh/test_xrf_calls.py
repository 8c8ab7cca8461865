from benchmarks.xrf_mock_ups import write_spectra
from intonaco import Client
from intonaco_spectral.xrf_pigments.models import SHIPPED
from tests.mesh.test_analyses import contents
from tests.spectral.test_xrf_naming import painted


def test_a_spectrum_gives_the_same_files_here_and_in_the_mesh(client, artwork, tmp_path):
    path = write_spectra(tmp_path / "robe.csv", [painted("vermilion")])
    Client("").xrf.identify(path, tmp_path / "local", model=SHIPPED)
    response = client.xrf.identify(path, tmp_path / "mesh", model=SHIPPED, artwork=artwork)
    assert contents(tmp_path / "local") == contents(tmp_path / "mesh")
    assert response.spots[0].pigments[0].pigment == "vermilion"
