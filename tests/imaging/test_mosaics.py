import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.image_mosaic import placing_error_px, write_tiles
from intonaco import Client
from intonaco.cli import main
from intonaco.errors import InputError
from intonaco_io.pixel_store import PixelStore
from tests.imaging.scenes import painting, read, saved, viewed

GREY = painting(3, 420, 400).mean(axis=2)
image = Client("").image


@pytest.fixture
def tiles(tmp_path):
    (folder := tmp_path / "tiles").mkdir()
    return folder, write_tiles(GREY, folder, 2, np.random.default_rng(0), np.uint16)


def test_shuffled_tiles_are_placed_and_their_exposure_is_evened(tiles, tmp_path):
    folder, truths = tiles
    order = [3, 0, 2, 1]
    response = image.mosaic([folder / f"{at}.png" for at in order], tmp_path / "out")
    assert placing_error_px(response, [truths[at] for at in order], folder) < 0.15
    mosaic = read(tmp_path / "out" / "mosaic.png")
    to_grey = truths[3] @ np.linalg.inv(np.reshape(response.tiles[0].homography.matrix, (3, 3)))
    ratios = (mosaic / viewed(GREY, to_grey, *mosaic.shape[::-1]))[mosaic > 0]
    assert mosaic.dtype == np.uint16
    assert ratios.std() / ratios.mean() < 0.025  # the tiles' own is over 0.08


def test_exact_crops_with_black_rims_and_unequal_ranges_keep_their_values(tmp_path):
    whole = (GREY[:200] * np.linspace(3000, 9000, 420)).astype(np.uint16)
    for name, crop in (("a.png", whole[:, :250]), ("b.png", whole[:, 170:])):
        cv2.imwrite(str(tmp_path / name), np.pad(crop, 10))
    image.mosaic(tmp_path, tmp_path / "out")
    assert read(tmp_path / "out" / "mosaic.png")[12:208, 12:428] == pytest.approx(
        whole[2:-2, 2:-2], rel=0.02
    )


def test_a_tile_that_joins_nothing_is_named(tiles, tmp_path):
    saved(tiles[0] / "stray.png", painting(4)[..., 0], np.uint16)
    said = CliRunner().invoke(main, f"image mosaic {tiles[0]} --out {tmp_path}/out")
    assert said.exit_code == 1
    assert "stray.png could not be joined" in said.output


def test_tiles_of_another_depth_or_too_few_are_refused(tiles, tmp_path):
    with pytest.raises(InputError, match="takes 2 to 400 tiles, not 1"):
        image.mosaic(tiles[0] / "0.png", tmp_path / "out")
    with pytest.raises(InputError, match=r"odd\.png: has 1 bands of 8 bits"):
        image.mosaic([tiles[0], saved(tmp_path / "odd.png", GREY)], tmp_path / "out")


def test_pixels_that_leave_memory_stay_the_same(tmp_path):
    store = PixelStore(420, 400, 1, np.float32, tmp_path)
    store.write(0, 0, GREY)
    store.leave_memory()
    assert len(list(tmp_path.iterdir())) == 1
    assert (store.read(5, 7, 30, 20)[..., 0] == GREY[7:27, 5:35]).all()


def test_the_real_frames_fall_into_their_grid(real_imaging, tmp_path):
    response = image.mosaic(real_imaging / "painting-irr-tiles", tmp_path / "out")
    lefts, tops = np.array([it.homography.matrix for it in response.tiles])[:, [2, 5]].T
    assert (np.diff(lefts.reshape(4, 2)) > 400).all()
    assert (np.diff(tops.reshape(4, 2), axis=0) > 250).all()
    assert max(it.seam_error_px for it in response.tiles) < 1
