from intonaco import Client
from tests.mesh.test_analyses import contents
from tests.spectral.test_unmixing_results import write_studio


def test_a_palette_fitted_in_the_mesh_unmixes_the_same_here_and_there(client, artwork, tmp_path):
    tints, recipes = write_studio(tmp_path)
    palette = tmp_path / "palette"
    client.spectra.fit_palette(tints, palette, recipes=recipes, artwork=artwork)
    options = {"palette": palette, "specular": "included"}
    Client("").spectra.unmix(tints, tmp_path / "local", **options)
    response = client.spectra.unmix(tints, tmp_path / "mesh", artwork=artwork, **options)
    assert contents(tmp_path / "local") == contents(tmp_path / "mesh")
    inputs = client.gateway.layers.get(response.record.layer).provenance.inputs
    assert [it.role for it in inputs] == ["input.file", "palette_file"]
