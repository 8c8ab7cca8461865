import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from intonaco import Client
from intonaco.cli import main
from intonaco.errors import InputError
from intonaco_imaging.registration.check import misalignment_px
from intonaco_imaging.registration.marks import Marks, fit_marks
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.registering import register
from intonaco_imaging.registration.warps import Warp, corners, moved, projected
from intonaco_imaging.resampling import Resampler, resample
from intonaco_io.coverage import Coverage
from intonaco_io.planes import Window
from intonaco_io.rasters import Picture
from tests.imaging.scenes import other_light, painting, read, saved, viewed

BASE = painting(0)
VIEW = np.array([[0.8, 0.1, 5], [-0.08, 0.82, 25], [1e-4, -1e-4, 1]])
INFRARED = viewed(other_light(BASE), VIEW, 280, 230)
PLACES = np.array([[30, 30], [250, 40], [240, 200], [40, 190], [140, 110], [90, 160], [200, 90.0]])
image = Client("").image


def registered(base, picture, **options):
    pyramids = (Pyramid(Picture.from_array(it.copy(), "it"), **options) for it in (base, picture))
    return register(*pyramids, lambda _: None)


def miss_px(warp, to_base, places=PLACES):
    return np.hypot(*(warp.at(projected(to_base, places)) - places).T).mean()


def write_pairs(path, in_image, in_base):
    rows = "".join(";".join(f"{it:.1f}" for it in row) + "\n" for row in np.c_[in_image, in_base])
    path.write_text("Marked on site\n\nImage X;Image Y;Base X;Base Y\n" + rows.replace(".", ","))
    return path


@pytest.fixture
def files(tmp_path):
    return saved(tmp_path / "ir.tif", INFRARED, np.uint16), saved(tmp_path / "base.png", BASE)


def test_the_command_lays_16_bits_on_the_base_and_gives_them_its_scale(files, tmp_path):
    out, infrared, base = tmp_path / "out", *files
    other = saved(tmp_path / "Hg.png", 1 - INFRARED)
    words = (
        "image register",
        infrared,
        "--to",
        base,
        "--out",
        out,
        "--also",
        other,
        "--width-mm 130",
    )
    said = CliRunner().invoke(main, " ".join(map(str, words)))
    assert "Aligned within about 0.0" in said.output
    aligned, covered = read(out / "aligned.tif"), read(out / "covered.png") > 0
    assert (aligned.dtype, aligned.shape) == (np.uint16, BASE.shape[:2])
    assert np.abs(aligned / 65535 - other_light(BASE))[covered].mean() < 0.003
    assert np.abs(read(out / "aligned-Hg.png") / 255 + aligned / 65535 - 1)[covered].mean() < 0.003
    assert not aligned[~covered].any()
    assert 0.6 < covered.mean() < 0.8
    again = image.register(base, tmp_path / "again", to=out / "aligned.tif")
    assert again.frame.pixel_mm == 0.5


@pytest.mark.parametrize(
    ("turned", "to_upright"),
    [
        (np.rot90(INFRARED), [[0, -1, 280], [1, 0, 0], [0, 0, 1]]),
        (1 - INFRARED[::-1, ::-1], [[-1, 0, 280], [0, -1, 230], [0, 0, 1]]),
        (INFRARED[:, ::-1], [[-1, 0, 280], [0, 1, 0], [0, 0, 1]]),
    ],
)
def test_a_turned_inverted_or_mirrored_picture_is_found(turned, to_upright):
    found = registered(BASE, turned)
    assert miss_px(found.warp, VIEW @ to_upright, PLACES * 0.8) < 0.1
    assert any("mirrored" in it for it in found.notes) == (np.linalg.det(to_upright) < 0)


def test_a_large_picture_is_matched_at_full_size_from_windows():
    found = registered(BASE, INFRARED, most_px=9000)
    assert found.matched.step == 1
    assert miss_px(found.warp, VIEW) < 0.1
    assert found.warp.waves is None


def test_a_local_distortion_is_followed():
    rows, columns = np.indices(BASE.shape[:2], np.float32)
    bent = cv2.remap(other_light(BASE), columns + 2 * np.sin(rows / 40), rows, cv2.INTER_CUBIC)
    truth = PLACES - 2 * np.sin((PLACES[:, 1:] - 0.5) / 40) * [1, 0]
    assert np.abs(registered(BASE, bent).warp.at(PLACES) - truth).max() < 0.25


def test_another_painting_fails_and_leaves_no_result(files, tmp_path):
    with pytest.raises(InputError, match=r"other\.png: registration on base\.png failed.*--points"):
        image.register(saved(tmp_path / "other.png", painting(1)), tmp_path / "out", to=files[1])
    assert not list(tmp_path.glob("out/*"))


def test_repeated_ornament_is_not_placed_by_guess():
    frieze = np.tile(BASE[:50, :50], (5, 5, 1))
    with pytest.raises(InputError, match="more than one place"):
        registered(frieze, frieze[20:220, 10:210])


def test_rough_points_are_refined_and_a_stray_one_is_named(files, tmp_path):
    marked = projected(VIEW, PLACES) + np.random.default_rng(0).normal(0, 1, PLACES.shape)
    marked[5] += 40
    points = write_pairs(tmp_path / "pairs.csv", PLACES, marked)
    refined = image.register(files[0], tmp_path / "a", to=files[1], points=points)
    found = np.reshape(refined.quality.homography.matrix, (3, 3))
    assert np.abs(projected(found, PLACES) - projected(VIEW, PLACES)).max() < 0.15
    assert "pairs.csv, line 9" in refined.notes[0]
    alone = image.register(files[0], tmp_path / "b", to=files[1], points=points, points_only=True)
    assert 0.5 < alone.quality.error_px < 3
    assert alone.quality.detail_px == 0


def test_points_that_the_pictures_contradict_are_refused(files, tmp_path):
    points = write_pairs(tmp_path / "pairs.csv", projected(VIEW, PLACES), PLACES)
    with pytest.raises(InputError, match="the pictures themselves match"):
        image.register(files[0], tmp_path / "out", to=files[1], points=points)


def test_measurements_keep_their_range_and_their_holes():
    counts = np.where(BASE[..., 0] > 0.5, np.float32(900), np.float32(3))
    counts[50:60, 50:60] = np.nan
    resampler = Resampler(Picture.from_array(counts, "it"), Warp(moved(0.4, 0.3)), np.zeros(2))
    samples, reached = resampler.window(Window(0, 0, 200, 200))
    assert (samples[reached].min(), samples[reached].max()) == pytest.approx((3, 900))
    assert np.isnan(samples[55, 55, 0])
    assert not reached[55, 55]


def test_four_points_on_a_blank_picture_have_an_unknown_error(files, tmp_path):
    points = write_pairs(tmp_path / "pairs.csv", PLACES[:4], projected(VIEW, PLACES[:4]))
    blank = saved(tmp_path / "blank.png", INFRARED * 0 + 0.5)
    response = image.register(blank, tmp_path / "out", to=files[1], points=points)
    assert not response.quality.HasField("error_px")
    assert "points alone" in response.notes[0]


@pytest.mark.parametrize(
    ("in_image", "in_base", "cause"),
    [
        (PLACES[:4], PLACES[[0, 1, 3, 2]], "another order"),
        (PLACES[:3, [0, 0]] * 0.8, PLACES[:3], "in a line"),
        (PLACES[:4] * 9, PLACES[:4], "line 4: 270, 270 lies outside ir.tif"),
        (PLACES[:1], PLACES[:1], "at least 2 points"),
    ],
)
def test_impossible_points_are_refused(files, tmp_path, in_image, in_base, cause):
    points = write_pairs(tmp_path / "pairs.csv", in_image, in_base)
    with pytest.raises(InputError, match=cause):
        image.register(files[0], tmp_path / "out", to=files[1], points=points)


@given(st.integers(2, 7), st.floats(-3, 3), st.floats(0.1, 10), st.floats(-1e4, 1e4))
def test_exact_marks_give_their_own_map(count, angle, scale, shift):
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    truth = np.array([[cos, -sin, shift], [sin, cos, -shift], [0, 0, 1]])
    marks = Marks(
        "marks", list("abcdefg"[:count]), projected(truth, PLACES[:count]), PLACES[:count]
    )
    found = fit_marks(marks, "px")
    assert projected(found.matrix, PLACES) == pytest.approx(projected(truth, PLACES), abs=0.01)
    assert not found.notes


def test_misalignment_is_measured_between_radiations():
    shifted = viewed(other_light(BASE), moved(3, 4), 260, 220)
    pictures = (Picture.from_array(it, "it") for it in (BASE, shifted))
    assert misalignment_px(*pictures) == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_tiles_of_a_whole_pixel_shift_are_the_samples_themselves(dtype):
    samples = np.random.default_rng(0).integers(1, 200, (40, 1100, 3)).astype(dtype)
    picture = Picture.from_array(samples, "it")
    target = picture.blank(1100, 40, None)
    resampler = Resampler(picture, Warp(moved(7, 0)), np.zeros(2))
    assert resample(resampler, target, None, lambda _: None) == 1093 / 1100
    assert target.samples(0, 0, 1093, 40) == pytest.approx(samples[:, 7:], abs=1e-3)


def test_detail_finer_than_the_base_is_smoothed_not_aliased():
    stripes = Picture.from_array(np.tile(np.array([50, 250], np.uint8), (90, 60)), "it")
    target = stripes.blank(40, 30, None)
    resample(Resampler(stripes, Warp(moved(0, 0, 2.9)), np.ones(2)), target, None, lambda _: None)
    assert np.abs(target.samples(0, 0, 40, 30) - 150.0).max() < 3


def test_filling_around_a_picture_is_no_data_but_an_element_maps_zeros_are():
    outline = np.zeros((100, 100), np.uint8)
    cv2.fillPoly(outline, [projected(VIEW, corners(90, 70)).astype(np.int32)], 200)
    filled = outline.copy()
    filled[40:45, 40:45] = 0
    assert (Coverage(Picture.from_array(filled, "it")).known(0, 0, 100, 100) == (outline > 0)).all()
    assert Coverage(Picture.from_array(BASE[..., 0] > 0.65, "it")).known(0, 0, 260, 220).all()


@pytest.mark.parametrize("names", ["card_ir card_vis", "swatches_other swatches_vis"])
def test_a_real_pair_gives_the_same_warp_in_either_direction(real_imaging, names):
    folder = real_imaging / "painting-vis-ir-unaligned"
    other, visible = (read(folder / f"{name}.jpg") for name in names.split())
    there, back = registered(visible, other), registered(other, visible)
    places = there.matched.centres[there.matched.agreeing]
    assert np.hypot(*(back.warp.at(there.warp.at(places)) - places).T).mean() < 0.3
