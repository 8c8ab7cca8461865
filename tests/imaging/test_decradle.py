"""`image decradle`, on a small panel whose cradle is known in closed form."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.special import ndtr

from benchmarks import cradle_measures as measures
from benchmarks.cradled_panels import with_plank_joins
from benchmarks.radiographs import noise
from intonaco import Client
from intonaco.cli import main
from intonaco.v1.cradle_pb2 import RADIOGRAPH_POLARITY_POSITIVE
from intonaco_imaging.cradle import outputs
from intonaco_imaging.cradle.film import learn_film
from intonaco_imaging.cradle.members import Line, Member, read_members, write_members
from intonaco_imaging.cradle.robust import trend
from intonaco_io.errors import InputError

SHAPE = HEIGHT, WIDTH = 280, 320
YS, XS = np.indices(SHAPE) + 0.5
RNG = np.random.default_rng(0)
PAINT = 0.6 + 0.13 * noise(SHAPE, 25, 25, RNG) + 0.03 * noise(SHAPE, 2.5, 2.5, RNG)
HEADER = "member,direction,x0,y0,x1,y1,x2,y2,x3,y3\n"


def bar(across, first, second, blur=1.0):
    return ndtr((across - first) / blur) * ndtr((second - across) / blur)


# They lean, one tapers and one is soft. The battens slide in notches that are 2 pixels too wide.
FIXED = bar(XS - 0.02 * YS, 50, 95) + 0.8 * bar(XS, 190 + 0.01 * YS, 250 - 0.01 * YS, 2.5)
BATTENS = bar(YS + 0.02 * XS, 60, 85) + bar(YS, 190, 218)
NOTCHES = bar(YS + 0.02 * XS, 58, 87) + bar(YS, 188, 220)
WOOD = 0.7 * FIXED * (1 - 0.8 * NOTCHES) + 0.6 * BATTENS


def film(attenuation, white=255):
    """Linear in the dose, so wood halves the contrast of the paint under it."""
    return np.rint(white * (1 - np.exp(-attenuation))).astype(np.min_scalar_type(white))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def decradle(levels, name="x.png", out="out", **options):
    if name.endswith(".tif"):
        tifffile.imwrite(name, levels)
    else:
        Image.fromarray(levels).save(name)
    response = Client("").image.decradle(name, out, **options)
    read = tifffile.imread if name.endswith(".tif") else Image.open
    return np.asarray(read(Path(out, response.cleaned_file)), float), response


def error(cleaned, where=WOOD > 0.01):
    return np.sqrt(np.square(cleaned - film(PAINT))[where].mean())


def test_the_command_finds_the_members_and_gives_back_the_painting():
    Image.fromarray(levels := film(PAINT + WOOD)).save("panel.png")
    said = CliRunner().invoke(main, ["image", "decradle", "panel.png", "--width-mm", "160"])
    assert "2 horizontal and 2 vertical" in said.output
    out = Path("panel-decradled")
    with Image.open(out / "cleaned.png") as image:
        cleaned = np.asarray(image, float)
        assert "a hypothesis" in image.text["Description"]
    assert error(levels.astype(float)) > 50
    assert error(cleaned) < 5
    assert error(cleaned, FIXED * NOTCHES > 0.01) < 6
    inside = cv2.erode((WOOD > 0.4).view(np.uint8), np.ones((7, 7))) > 0
    correlation, gain = measures.detail(cleaned, film(PAINT), inside)
    assert correlation > 0.97
    assert gain == pytest.approx(1, abs=0.1)
    is_far = cv2.dilate((WOOD > 0.01).view(np.uint8), np.ones((25, 25))) == 0
    assert (cleaned == levels)[is_far].all()
    assert (cleaned + tifffile.imread(out / "cradle.tif") == levels).all()
    rows = list(csv.reader((out / "members.csv").read_text().splitlines()))
    assert rows[4][:2] == ["3", "vertical"]
    tapering = [190, 0, 250, 0, 247, HEIGHT, 193, HEIGHT]
    assert [int(it) for it in rows[4][2:]] == pytest.approx(tapering, abs=1)


def test_a_positive_of_16_bits_saved_as_rgb_keeps_its_depth():
    levels = np.dstack([65535 - film(PAINT + WOOD, 65535)] * 3)
    cleaned, response = decradle(levels, "x.tif", pixel_mm=0.5)
    assert response.polarity == RADIOGRAPH_POLARITY_POSITIVE
    assert response.members[2].width_mm == pytest.approx(22.5, abs=0.4)
    assert error(255 - cleaned[..., 1] / 257) < 5
    assert (cleaned + tifffile.imread("out/cradle.tif")[..., None] == levels).all()


def test_a_bevelled_stretcher_goes_and_the_bare_film_around_it_stays():
    inward = np.minimum(np.minimum(XS, WIDTH - XS), np.minimum(YS, HEIGHT - YS))
    stretcher = 0.6 * ndtr(42 - inward) * np.interp(inward, [32, 42], [1, 0.6])
    cleaned, response = decradle(np.pad(film(PAINT + stretcher), 20, constant_values=9))
    assert len(response.members) == 4
    # With one side to go by, a bar's depth takes up some of the painting's slope there.
    assert error(cleaned[20:-20, 20:-20], stretcher > 0.01) < 18
    assert error(cleaned[20:-20, 20:-20], (stretcher > 0.01) & (inward > 36)) < 6
    assert (cleaned[:20] == 9).all()


def test_the_cradles_grain_goes_and_the_panels_stays():
    rng = np.random.default_rng(1)
    own, foreign = 0.015 * noise(SHAPE, 3, 150, rng), 0.04 * noise(SHAPE, 0.8, 150, rng)
    grained, plain = np.s_[:, 50:100], np.s_[:, 200:250]
    levels = film(PAINT + own + bar(XS, 40, 110) * (0.5 + foreign) + 0.5 * bar(XS, 190, 260))

    def share(cleaned, grain, where):
        left = measures.band_passed(-np.log(1 - cleaned / 255) - PAINT)[where].ravel()
        wanted = measures.band_passed(grain)[where].ravel()
        return left @ wanted / (wanted @ wanted)

    cleaned = decradle(levels)[0]
    assert share(decradle(levels, out="kept", keep_grain=True)[0], foreign, grained) > 0.8
    assert share(cleaned, foreign, grained) < 0.3
    assert share(cleaned, own, plain) > 0.75


def test_members_that_end_within_the_picture_are_taken_out_no_further():
    wood = WOOD * bar(YS, 22, 258) * bar(XS, 22, 298)
    cleaned, response = decradle(film(PAINT + wood))
    assert response.members[2].corners_px[1::4] == pytest.approx([22, 258], abs=1)
    assert error(cleaned, (WOOD > 0.01) & (YS < 30)) < 6


def test_tiles_leave_no_seams(monkeypatch):
    whole = decradle(film(PAINT + WOOD))[0]
    monkeypatch.setattr(outputs, "_TILE_PIXELS", 37 * WIDTH)
    assert (decradle(film(PAINT + WOOD), out="tiled")[0] == whole).all()


OTHER_PAINT = 1.3 + 0.1 * noise(SHAPE, 25, 25, RNG) + 0.03 * noise(SHAPE, 2.5, 2.5, RNG)
BARE = {
    "planks": with_plank_joins(PAINT, RNG),
    "columns": PAINT + (OTHER_PAINT - PAINT) * FIXED,
    "blank": np.full(SHAPE, 0.5),
}


@pytest.mark.parametrize("kind", BARE)
def test_a_radiograph_with_no_cradle_comes_back_unchanged(kind):
    cleaned, response = decradle(levels := film(BARE[kind]))
    assert (cleaned == levels).all()
    assert "No cradle or stretcher was found" in response.notes[0]
    assert Path("out/members.csv").read_text() == HEADER
    assert Path("out/doubtful.csv").exists() == (kind == "columns")


def test_rough_outlines_from_a_spreadsheet_are_fitted_and_a_wrong_one_is_named():
    Path("m.csv").write_text(
        "Cradle, corrected\n\nMember;Direction;X0;Y0;X1;Y1;X2;Y2;X3;Y3\n"
        "top;Horizontal;0;54,5;319;54,5;319;84;0;84\n"
        "low;;0;193;0;215;319;215;319;193\n"
        "left;V;55;0;95;0;95;279;55;279\n"
        "right;vertical;187;0;252;0;252;279;187;279\n"
        "none;vertical;125;0;160;0;160;279;125;279\n",
        "utf-8-sig",
        newline="\r\n",
    )
    cleaned, response = decradle(film(PAINT + WOOD), members="m.csv")
    assert [it.name for it in response.members] == ["top", "low", "left", "right"]
    assert "Member none was left" in response.notes[0]
    assert error(cleaned) < 5


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,vertical,50,0,95,0,95,279,,279", "line 3: x3 is empty"),
        ("1,vertical,50,0,95,0,95,279,ten,279", "line 3: x3 is 'ten'"),
        ("1,vertical,50,0,95,0,95,2790,50,2790", "line 3: a corner lies far outside"),
        ("1,upward,50,0,95,0,95,279,50,279", "line 3: the direction is 'upward'"),
        ("1,horizontal,50,0,95,0,95,279,50,279", "line 3: the member is too short"),
        ("1,vertical,50,0,52,0,52,279,50,279", "line 3: the member is under 8 pixels"),
        ("1,vertical,0,0,30,0,150,279,120,279", "line 3: a side leans"),
        ("1,vertical,200,0,260,0,260,279,200,279", "line 3: it overlaps the member of line 2"),
    ],
)
def test_a_bad_outline_is_named(row, cause):
    Path("m.csv").write_text(f"{HEADER}0,vertical,190,0,250,0,250,279,190,279\n{row}\n")
    with pytest.raises(InputError, match=f"m.csv, {cause}"):
        read_members(Path("m.csv"), "m.csv", WIDTH, HEIGHT)


def test_a_tiny_picture_is_refused():
    with pytest.raises(InputError, match=r"x\.png: a side is under 64 pixels"):
        decradle(film(PAINT)[:40])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.booleans(), st.floats(30, 150), st.floats(20, 90), st.floats(-0.08, 0.08))
def test_an_outline_survives_its_table(tmp_path_factory, vertical, first, width, slope):
    path = tmp_path_factory.getbasetemp() / "members.csv"
    member = Member("=a", vertical, (Line(first, slope), Line(first + width, slope)), 10, 270)
    write_members(path, [member], WIDTH, HEIGHT)
    (read,) = read_members(path, path.name, WIDTH, HEIGHT)
    assert (read.name, read.vertical) == ("=a", vertical)
    assert read.corners(*SHAPE[::-1]) == pytest.approx(member.corners(*SHAPE[::-1]), abs=0.51)


@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.floats(0.4, 0.9), st.floats(0.4, 1))
def test_the_film_that_is_learnt_undoes_a_members_attenuation(depth, gamma):
    paint = np.random.default_rng(0).uniform(0.1, 1.5, 300)
    pair = 1 - np.exp(-gamma * np.stack([paint, paint + depth]))
    learnt = learn_film([pair], pair.min(), pair.max())
    outside, inside = learnt.attenuation(pair)
    assert learnt.grey(inside - np.mean(inside - outside)) == pytest.approx(pair[0], abs=0.005)


def test_a_trend_passes_over_a_gap_and_a_loss():
    truth = 1 + 0.1 * np.sin(np.linspace(0, 3, 200))
    values = truth + np.random.default_rng(0).normal(0, 0.01, 200)
    values[40:60], values[120:130] = np.nan, 0
    assert trend(values, np.ones(200), 10) == pytest.approx(truth, abs=0.015)


def test_the_real_cradles_nine_members_are_found_and_taken_out(real_imaging):
    from benchmarks.image_decradle import decradled, real_truth

    levels, truth = real_truth(real_imaging / "painting-xray-cradle")
    cleaned, found = decradled(levels)
    assert len(found) == measures.matched(found, truth, levels.shape) == 9
    edges = measures.edges_of(truth)
    assert measures.step(cleaned, edges) < 0.16 * measures.step(levels.astype(float), edges)
