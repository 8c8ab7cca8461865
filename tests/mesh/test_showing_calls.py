import numpy as np

from intonaco import Client
from tests.mesh.test_analyses import contents
from tests.spectral.saving import NM, saved, write_envi
from tests.spectral.test_showing import painted


def test_the_files_beside_a_cube_travel_with_it(client, artwork, tmp_path):
    path = write_envi(tmp_path / "scan.hdr", 1000 * painted(), None)
    write_envi(tmp_path / "WHITEREF_scan.hdr", np.full((2, 90, len(NM)), 1000), None)
    saved(tmp_path / "wavelengths.txt", "\n".join(map(str, NM)))
    for name, options in ("show", {"point": (3, 4)}), ("explore", {"components": 1}):
        local, mesh = tmp_path / f"{name}-local", tmp_path / f"{name}-mesh"
        getattr(Client("").spectra, name)(path, local, **options)
        response = getattr(client.spectra, name)(path, mesh, artwork=artwork, **options)
        assert contents(local) == contents(mesh)
    assert (response.range.axis_unit, response.range.quantity) == ("nm", "reflectance")
