import numpy as np
import pytest

from benchmarks.image_mosaic import write_tiles
from intonaco import Client
from intonaco.errors import InputError
from intonaco.v1.registration_pb2 import RegisterPictureRequest
from intonaco.v1.result_pb2 import Filing
from intonaco_imaging.registration.warps import corners, projected
from tests.imaging.scenes import painting, saved
from tests.imaging.test_registration import BASE, INFRARED, PLACES, VIEW
from tests.mesh.test_analyses import contents


def test_pictures_are_filed_in_the_surfaces_frame(client, artwork, tmp_path):
    def both(name, *pictures, **options):
        getattr(Client("").image, name)(*pictures, tmp_path / f"local-{name}", **options)
        call = getattr(client.image, name)
        response = call(*pictures, tmp_path / name, artwork=artwork, surface="front", **options)
        assert contents(tmp_path / f"local-{name}") == contents(tmp_path / name)
        return client.gateway.layers.get(response.record.layer)

    photograph, inner = saved(tmp_path / "photograph.png", BASE), corners(240, 200) + 10
    both("rectify", photograph, corners=inner, width_mm=480, height_mm=400, margin_mm=20)
    base = tmp_path / "rectify" / "base.png"
    layer = both("register", saved(tmp_path / "ir.png", INFRARED), to=base)
    assert layer.transform.matrix == [1, 0, -20, 0, 1, -20, 0, 0, 1]
    to_mm = np.reshape(client.gateway.captures.get(layer.captures[1]).transform.matrix, (3, 3))
    assert projected(to_mm, PLACES) == pytest.approx(2 * projected(VIEW, PLACES) - 20, abs=0.3)
    both("compare", base, photograph)
    (tiles := tmp_path / "tiles").mkdir()
    write_tiles(painting(3, 420, 400).mean(axis=2), tiles, 2, np.random.default_rng(0))
    both("mosaic", tiles)


def test_a_request_with_no_pictures_is_refused(client, artwork):
    filing = Filing(surface=f"{artwork}/surfaces/wall", campaign=f"{artwork}/campaigns/spring")
    rpc, operations = (
        "intonaco.v1.TechnicalImagingService.RegisterPicture",
        client.gateway.operations,
    )
    with pytest.raises(InputError, match="names no file as `base`"):
        operations.wait(operations.start(rpc, RegisterPictureRequest(filing=filing)).name)
