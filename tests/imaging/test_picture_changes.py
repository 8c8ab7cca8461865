import csv

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from intonaco import Client
from intonaco.cli import main
from intonaco_imaging.change.judging import Judge, Pair, Verdicts
from intonaco_imaging.change.tally import Tally
from intonaco_io.planes import Plane, Window, tiles
from intonaco_io.rasters import Picture
from tests.imaging.scenes import painting, read, saved, viewed

BEFORE = painting(5, 320, 260)
ROWS, COLUMNS = np.indices(BEFORE.shape[:2])
LOSS = np.hypot(ROWS - 100, COLUMNS - 80) < 12
SHADOW = (COLUMNS > 200) & (COLUMNS < 250)
VIEW = np.array([[0.98, 0.03, 2], [-0.02, 0.97, 8], [0, 0, 1]])


def relit(rgb):
    light = (0.75 + 0.3 * COLUMNS / 320 + 0.1 * np.sin(ROWS / 70))[..., None] * [1.05, 1, 0.85]
    return (rgb**1.15 * light).astype(np.float32)


def lost(rgb):
    return np.where(LOSS[..., None], np.float32([0.9, 0.85, 0.7]), rgb)


def test_another_light_and_view_is_no_change(tmp_path):
    after = saved(tmp_path / "after.jpg", viewed(relit(BEFORE), VIEW, 320, 260))
    response = Client("").image.compare(saved(tmp_path / "b.png", BEFORE), after, tmp_path / "out")
    assert (response.changed_px, response.uncertain_px) == (0, 0)
    assert response.compared_px > 0.8 * LOSS.size


def test_a_loss_is_measured_and_a_shadow_is_only_uncertain(tmp_path):
    shade = 1 - 0.3 * cv2.GaussianBlur(SHADOW.astype(np.float32), (0, 0), 3)[..., None]
    after = saved(tmp_path / "after.png", viewed(relit(lost(BEFORE)) * shade, VIEW, 320, 260))
    before, out = saved(tmp_path / "before.png", BEFORE), tmp_path / "out"
    said = CliRunner().invoke(main, f"image compare {before} {after} --pixel-mm 2 --out {out}")
    assert said.exit_code == 0
    (change,) = csv.DictReader((out / "changes.csv").read_text().splitlines())
    assert (float(change["x_mm"]), float(change["y_mm"])) == pytest.approx((161, 201), abs=1.5)
    assert float(change["area_mm2"]) == pytest.approx(4 * LOSS.sum(), rel=0.1)
    assert float(change["lightness_change"]) > 10
    assert read(out / "uncertain.png")[SHADOW].mean() > 0.7 * 255


def test_a_white_loss_is_a_change_and_glare_is_not():
    sheen = np.exp(-np.square(np.hypot(ROWS - 150, COLUMNS - 220) / 28), dtype=np.float32)
    after = (BEFORE + 1.3 * sheen[..., None] + LOSS[..., None]).clip(0, 1)
    pictures = (Picture.from_array(it, "it") for it in (BEFORE, after))
    judge = Judge.of(Pair(*pictures, Plane.from_array(np.ones_like(LOSS))))
    verdicts = judge.verdicts(Window(0, 0, 320, 260))
    assert verdicts.changed[LOSS].mean() > 0.95
    assert verdicts.uncertain[sheen > 0.2].mean() > 0.9


def test_tiles_agree_with_the_whole():
    pictures = (Picture.from_array(it, "it") for it in (BEFORE, relit(lost(BEFORE))))
    judge = Judge.of(Pair(*pictures, Plane.from_array(np.ones_like(LOSS))))
    whole = Window(0, 0, 320, 260)
    changed = judge.verdicts(whole).changed
    assert changed[LOSS].mean() > 0.9
    for tile in tiles(320, 260, 88):
        assert (judge.verdicts(tile).changed == changed[tile.slices_in(whole)]).all()


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(3, 20))
def test_changes_are_joined_across_tiles_as_opencv_joins_them(seed, side):
    changed = np.random.default_rng(seed).random((23, 31)) < 0.35
    tally, whole = Tally(31, 23, None), Window(0, 0, 31, 23)
    for tile in tiles(31, 23, side):
        own, colours = changed[tile.slices_in(whole)], BEFORE[tile.slices_in(whole)]
        tally.add(tile, Verdicts(own, own, own, colours, colours))
    areas = cv2.connectedComponentsWithStats(changed.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    assert [it.area_px for it in tally.changes()] == sorted(areas, reverse=True)
