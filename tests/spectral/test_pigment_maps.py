import numpy as np
import tifffile

from benchmarks.painted_cubes import WAVELENGTHS_NM, write_painted_cube
from intonaco import Client
from intonaco_spectral.pigments.identifying import Identifier
from intonaco_spectral.pigments.mapping import NOTHING, map_pigments
from intonaco_spectral.spectra import ArrayScan
from tests.spectral.test_pigments import AXIS, COBALT_BLUE, NOTHING_KNOWN, ULTRAMARINE

PAINTS = np.array([np.interp(WAVELENGTHS_NM, AXIS, it) for it in (COBALT_BLUE, NOTHING_KNOWN)])


def test_a_cube_gives_each_pigments_place_and_share(tmp_path):
    truth = write_painted_cube(tmp_path / "cube.hdr", PAINTS, 96, 64)
    response = Client("").spectra.identify(tmp_path / "cube.hdr", tmp_path / "o")
    blue = response.areas[0]
    assert blue.pigment == "cobalt blue"
    codes = tifffile.imread(tmp_path / "o/pigments.tif")
    assert np.mean(codes[truth == 0] == blue.code) > 0.99
    assert not codes[truth == 1].any()
    shares = blue.matched_fraction, response.unknown_fraction
    np.testing.assert_allclose(shares, [np.mean(truth == 0), np.mean(truth == 1)], atol=0.005)


def test_one_grain_that_the_sample_missed_is_found_beside_dead_pixels_and_bands():
    cube = COBALT_BLUE[::3] + np.random.default_rng(0).normal(0, 0.003, (400, 20, 101))
    cube[..., 40] = np.nan
    cube[1, 7], cube[2, 3], cube[2, 4] = ULTRAMARINE[::3], np.nan, 0
    identifier = Identifier()
    scan = ArrayScan("cube", cube, AXIS[::3], "nm", "reflectance")
    expected = np.full((400, 20), identifier.names.index("cobalt blue"))
    expected[1, 7], expected[2, 3:5] = identifier.names.index("ultramarine"), NOTHING
    np.testing.assert_array_equal(
        map_pigments(scan, identifier, lambda _: None).likeliest, expected
    )
