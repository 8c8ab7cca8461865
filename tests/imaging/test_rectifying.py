import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from intonaco import Client
from intonaco.cli import main
from intonaco.errors import InputError
from intonaco_imaging.rectifying import Bar, by_corners
from intonaco_imaging.registration.warps import corners, moved, projected
from intonaco_io.frames import Frame, take_frame
from intonaco_io.rasters import open_picture
from tests.imaging.scenes import painting, read, saved, viewed

PANEL = painting(2)  # 520 x 440 mm, at 2 mm a pixel
SIZE = np.array([400.0, 300.0])
image = Client("").image


def camera(tilt, pan, size=SIZE):
    """From the panel's millimetres to a pinhole camera's pixels."""
    turn = cv2.Rodrigues(np.radians([tilt, pan, 3.0]))[0]
    lens = np.array([[1.3 * size[0], 0, size[0] / 2], [0, 1.3 * size[0], size[1] / 2], [0, 0, 1]])
    return lens @ np.c_[turn[:, :2], [0, 0, 1000]] @ moved(-260, -220)


VIEW = camera(20, -25)
CORNERS = projected(VIEW, corners(520, 440))


@pytest.fixture
def photograph(tmp_path):
    pixels = viewed(PANEL, moved(0, 0, 0.5) @ np.linalg.inv(VIEW), 400, 300)
    return saved(tmp_path / "photograph.png", pixels, np.uint16)


def test_four_corners_in_any_order_give_the_panel_at_16_bits(photograph, tmp_path):
    typed = " ".join(f"{x:.2f},{y:.2f}" for x, y in CORNERS[[0, 3, 1, 2]])
    sizes = "--width-mm 520 --height-mm 440 --pixel-mm 2"
    said = CliRunner().invoke(
        main, f"image rectify {photograph} --corners '{typed}' {sizes} --out {tmp_path}/o"
    )
    assert "260 x 220 pixels of 2 mm" in said.output
    assert np.abs(read(tmp_path / "o" / "base.png") / 65535 - PANEL).mean() < 0.004


def test_surveyed_points_set_the_frame_for_what_is_found_later(photograph, tmp_path):
    places = np.array([[20, 20], [500, 40], [480, 420], [40, 400], [250, 200.0]])
    rows = np.c_[projected(VIEW, places), places[:, 0] / 1000 + 3, 2 - places[:, 1] / 1000]
    np.savetxt(
        points := tmp_path / "p.csv", rows, "%.4f", ",", header="x_px,y_px,X (m),Y (m)", comments=""
    )
    response = image.rectify(photograph, tmp_path / "o", points=points, pixel_mm=2, margin_mm=20)
    assert (response.frame.left_mm, response.frame.top_mm) == (3000, -2000)
    assert response.error_mm < 0.01
    assert np.abs(read(tmp_path / "o" / "base.png") / 65535 - PANEL).mean() < 0.004
    damage = Client("").damage.detect(tmp_path / "o" / "base.png", tmp_path / "damage")
    placed = damage.record.provenance.inputs[0].transform.matrix
    assert placed == [2, 0, 3000, 0, 2, -2000, 0, 0, 1]
    assert damage.record.transform.matrix == [1, 0, 3000, 0, 1, -2000, 0, 0, 1]


def test_the_black_around_a_rectified_picture_is_not_searched_for_damage(photograph, tmp_path):
    image.rectify(
        photograph,
        tmp_path / "o",
        corners=CORNERS,
        width_mm=520,
        height_mm=440,
        margin_mm=150,
        pixel_mm=4,
    )
    Client("").damage.detect(tmp_path / "o" / "base.png", tmp_path / "damage")
    outside = read(tmp_path / "o" / "covered.png") == 0
    assert outside.mean() > 0.1
    assert not read(tmp_path / "damage" / "damage.png")[outside].any()


def test_a_slip_among_five_points_is_refused(photograph, tmp_path):
    places = np.vstack([corners(520, 440), [200, 300]])
    rows = np.c_[projected(VIEW, places), places + np.outer(np.arange(5) == 2, [30, 0])]
    np.savetxt(
        points := tmp_path / "p.csv", rows, "%.3E", ",", header="x_px,y_px,x_mm,y_mm", comments=""
    )
    with pytest.raises(InputError, match="the points disagree by"):
        image.rectify(photograph, tmp_path / "o", points=points)


def test_a_scale_bar_alone_changes_no_pixel(photograph, tmp_path):
    response = image.rectify(photograph, tmp_path / "o", bars=[(10, 10, 40, 50, 100)])
    assert response.frame.pixel_mm == pytest.approx(2)
    assert (read(tmp_path / "o" / "base.png") == read(photograph)).all()


def test_one_bar_and_perspective_give_the_proportions():
    view = camera(20, -25, SIZE * 10)
    bar = Bar(projected(view, np.array([[50, 400], [350, 400.0]])), 300)
    found = by_corners(projected(view, corners(520, 440)), (0, 0), [bar], SIZE * 10)
    assert found.extent_mm[1] == pytest.approx([520, 440], rel=0.005)


def test_a_view_tilted_about_one_axis_cannot_give_the_proportions():
    with pytest.raises(InputError, match="proportions cannot be judged"):
        by_corners(projected(camera(35, 0, SIZE * 10), corners(520, 440)), (520, 0), [], SIZE * 10)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give either --points"),
        ({"corners": CORNERS}, "needs a length"),
        ({"corners": CORNERS[:3], "width_mm": 5}, "four corners"),
        ({"corners": CORNERS * 3, "width_mm": 5}, "lies outside photograph.png"),
        ({"corners": CORNERS * np.nan, "width_mm": 5}, "lies outside"),
        ({"corners": [[0, 0], [99, 0], [30, 30], [0, 99]], "width_mm": 5}, "no view of a rect"),
        ({"bars": [(0, 0, 100, 0, 100), (0, 0, 0, 100, 120)]}, "disagree by 10.0%"),
        ({"bars": [(0, 0, 100, 0, -1)]}, "--bar takes a length"),
        ({"bars": [(0, 0, 100, 0, 100)], "pixel_mm": 0.001}, "400,000 x 300,000 pixels"),
    ],
)
def test_measures_that_cannot_be_are_refused(photograph, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        image.rectify(photograph, tmp_path / "o", **options)


def test_a_resized_copy_loses_its_scale(photograph, tmp_path):
    image.rectify(saved(tmp_path / "p.tif", PANEL), tmp_path / "o", bars=[(0, 0, 50, 0, 100)])
    with Image.open(tmp_path / "o" / "base.tif") as base:
        base.reduce(2).save(small := tmp_path / "small.tif", description=base.tag_v2[270])
    picture = open_picture(small, "small.tif", tmp_path)
    assert picture.frame is None
    assert "resized after its scale was set" in picture.notes[0]


@given(st.floats(1e-4, 1e3), st.integers(-(10**12), 10**12), st.integers(1, 10**6))
def test_a_frame_is_read_back_from_its_words(pixel_mm, nanometres, width):
    frame = Frame(pixel_mm, nanometres / 1e6, -nanometres / 1e3 * 7)
    assert take_frame(f"Said. {frame.words(width, 3)}", width, 3) == (frame, "Said.", [])
