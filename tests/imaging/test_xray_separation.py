"""Separation, on mixtures of two drawn pictures whose radiographs are known."""

import json
import sys

import cv2
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from benchmarks.radiographs import noise
from intonaco import Client
from intonaco.cli import main
from intonaco.v1 import xray_separation_pb2 as pb
from intonaco_imaging import separation
from intonaco_imaging.separation import parts, views
from intonaco_imaging.separation.paints import Paints, looked_up
from intonaco_imaging.separation.thickness import thickness_changes
from intonaco_io.decoding import HYPOTHESIS
from intonaco_io.errors import InputError
from intonaco_io.frames import Frame
from intonaco_io.rasters import Picture, open_picture

SHAPE = 101, 131


def painted(seed):
    """Patches of five paints, whose densities have nothing to do with their greys."""
    rng = np.random.default_rng(seed)
    paint = np.argmax([noise(SHAPE, 4, 4, rng) for _ in range(5)], axis=0)
    rgb = rng.integers(20, 240, (5, 3), np.uint8)[paint]
    density = rng.permutation(np.linspace(0.05, 0.4, 5))[paint]
    return rgb, density + 0.005 * rng.standard_normal(SHAPE)


(FRONT, FRONT_XRAY), (BACK, BACK_XRAY), (STRANGER, _) = map(painted, range(3))


def levels(xray, dtype=np.uint16):
    return np.rint(xray * np.iinfo(dtype).max).astype(dtype)


def write(name, array):
    Image.fromarray(array).save(name)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("xray.png", levels(FRONT_XRAY + BACK_XRAY))
    write("front.png", FRONT)
    write("back.png", BACK[:, ::-1])


def separate(xray="xray.png", out="out", front="front.png", **options):
    return Client("").image.separate(xray, out, front=front, **options)


def samples(path):
    with Image.open(path) as image:
        return np.asarray(image).astype(int)


def miss(path, truth, where=...):
    """The error's spread, as a share of the truth's."""
    return (samples(path) / 65535 - truth)[where].std() / truth.std()


def test_the_command_splits_a_panel_into_parts_that_add_up(tmp_path):
    words = "image separate xray.png --front front.png --back back.png --width-mm 262"
    said = CliRunner().invoke(main, words.split(), catch_exceptions=False).output
    assert "back.png fits the radiograph mirrored left to right" in said
    front, back = (f"xray-separated/{side}.png" for side in ("front", "back"))
    assert np.array_equal(samples(front) + samples(back), samples("xray.png"))
    assert miss(front, FRONT_XRAY) < 0.1
    assert samples(front).mean() / 65535 == pytest.approx(FRONT_XRAY.mean(), abs=0.04)
    assert open_picture(tmp_path / back, back, tmp_path).frame == Frame(2)
    with Image.open(back) as image:
        assert HYPOTHESIS in image.text["Description"]
    result = json.loads((tmp_path / "xray-separated/result.json").read_text())
    explained = [part["photograph"]["explained_fraction"] for part in result["parts"]]
    share = FRONT_XRAY.var() / (FRONT_XRAY.var() + BACK_XRAY.var())
    assert explained == pytest.approx([share, 1 - share], abs=0.15)


def test_a_concealed_design_stays_in_the_hidden_part():
    design = cv2.circle(np.zeros(SHAPE), (60, 50), 25, 0.1, 4)
    write("xray.png", levels(FRONT_XRAY + design + 0.05))
    assert [part.file for part in separate().parts] == ["front.png", "hidden.png"]
    hidden = samples("out/hidden.png") / 65535
    assert hidden[design > 0].mean() - hidden[design == 0].mean() > 0.08
    assert abs(np.corrcoef(hidden.ravel(), FRONT_XRAY.ravel())[0, 1]) < 0.2


def test_flips_are_found_in_an_overview_that_overhangs(monkeypatch):
    monkeypatch.setattr(views, "_OVERVIEW_AREA_PX", 4000)
    write("front.png", FRONT[::-1, ::-1])
    write("back.png", BACK)
    flips = [part.photograph.flip for part in separate(back="back.png").parts]
    assert flips == [pb.PHOTOGRAPH_FLIP_BOTH, pb.PHOTOGRAPH_FLIP_NONE]
    assert miss("out/back.png", BACK_XRAY) < 0.25


def test_a_flip_that_is_given_is_obeyed():
    response = separate(back="back.png", back_flip="top-bottom")
    assert response.parts[1].photograph.flip == pb.PHOTOGRAPH_FLIP_TOP_BOTTOM
    assert not response.parts[1].photograph.used


def test_a_wrong_photograph_is_left_out_and_the_other_side_is_still_found():
    write("front.png", STRANGER)
    response = separate(back="back.png")
    assert [part.photograph.used for part in response.parts] == [False, True]
    assert response.parts[0].photograph.explained_fraction < 0.02
    assert any("front.png explains nothing" in note for note in response.notes)
    assert miss("out/back.png", BACK_XRAY) < 0.3


def test_an_inverted_or_a_blurred_radiograph_is_pointed_out():
    write("xray.png", levels(cv2.GaussianBlur(0.9 - FRONT.mean(axis=2) / 400, (0, 0), 2)))
    notes = " ".join(separate().notes)
    assert "Light paint is dark in xray.png" in notes
    assert "front.png matches only the radiograph's coarser detail" in notes


def test_tiles_leave_no_seams(monkeypatch):
    monkeypatch.setattr(views, "_OVERVIEW_AREA_PX", 2000)
    separate(out="whole", back="back.png")
    monkeypatch.setattr(parts, "_TILE_PX", 70)
    separate(out="tiled", back="back.png")
    assert np.abs(samples("whole/front.png") - samples("tiled/front.png")).max() <= 2


def test_what_registration_left_black_is_not_learnt_from():
    write("front.png", np.where(np.arange(SHAPE[1])[:, None] < 30, 0, FRONT))
    write("xray.png", levels((FRONT_XRAY + BACK_XRAY) * (np.arange(SHAPE[0]) > 15)[:, None]))
    separate(back="back.png")
    assert not samples("out/front.png")[:16].any()
    assert miss("out/front.png", FRONT_XRAY, np.s_[16:, 30:]) < 0.15
    assert miss("out/back.png", BACK_XRAY, np.s_[16:, :30]) < 0.4


def test_a_radiograph_saved_as_colour_keeps_its_type_and_alpha():
    grey = levels(FRONT_XRAY + BACK_XRAY, np.uint8)
    tifffile.imwrite("xray.tif", stored := np.dstack([grey] * 3 + [np.full_like(grey, 200)]))
    separate("xray.tif")
    front, hidden = tifffile.imread("out/front.tif"), tifffile.imread("out/hidden.tif")
    assert front.dtype == np.uint8
    assert np.array_equal(front[..., :3].astype(int) + hidden[..., :3], stored[..., :3])
    assert (front[..., 3] == 200).all()


@given(st.data(), st.sampled_from([np.uint8, np.uint16, np.float32]))
def test_any_samples_split_exactly_whatever_the_share(data, dtype):
    elements = st.floats(0, 1e6, width=32) if dtype is np.float32 else None
    whole = data.draw(arrays(dtype, (2, 3, 1), elements=elements))
    share = data.draw(arrays(np.float32, (2, 3), elements=st.floats(-2, 3, width=32)))
    first, second = parts.split_samples(whole, share, 0, has_alpha=False)
    assert np.array_equal(first.astype(float) + second, whole)
    assert min(first.min(), second.min()) >= 0


def test_the_table_of_densities_agrees_with_the_function():
    rng = np.random.default_rng(0)
    rgb = rng.random((30, 30, 3), np.float32)
    rgb[0, :2] = [[0], [1]]
    paints = Paints.of(rgb.reshape(-1, 3), rng)
    weights = rng.standard_normal(paints.terms(rgb).shape[2], np.float32)
    exact = paints.terms(rgb) @ weights
    assert np.abs(looked_up(paints.table(weights), rgb) - exact).max() < 0.05 * exact.std()


def test_thickness_is_read_from_the_strength_of_each_side_s_edges():
    wedge = np.broadcast_to(np.linspace(-0.3, 0.3, SHAPE[1]), SHAPE)
    densities = [it.astype(np.float32) for it in (FRONT_XRAY, BACK_XRAY)]
    known = np.ones(SHAPE, bool)
    xray = views.Overview((FRONT_XRAY * (1 + wedge) + BACK_XRAY).astype(np.float32), known)
    front, back = thickness_changes(xray, densities, [known, known])
    assert np.abs(front - wedge).mean() < 0.02
    assert np.abs(back).mean() < 0.02


def test_an_aligned_photograph_gives_its_scale(tmp_path):
    picture = Picture.from_array(FRONT, "front.png")
    picture.frame = Frame(0.5, 10, 20)
    picture.save(tmp_path / "front.png")
    frame = separate().frame
    assert (frame.pixel_mm, frame.left_mm, frame.top_mm) == (0.5, 10, 20)


def test_the_network_separates_and_repeats_itself(monkeypatch):
    from intonaco_imaging.separation import network

    monkeypatch.setattr(network, "_STEPS", 30)
    monkeypatch.setattr(network, "_CROPS", 32)
    write("front.png", levels(FRONT_XRAY * 2, np.uint8))
    write("back.png", levels(BACK_XRAY * 2, np.uint8))
    runs = [separate(out=out, back="back.png", method="paper") for out in "ab"]
    assert runs[0].record.files == runs[1].record.files
    assert np.array_equal(samples("a/front.png") + samples("a/back.png"), samples("xray.png"))
    assert miss("a/front.png", FRONT_XRAY) < 0.5  # half and half gives 0.7


def test_only_the_network_needs_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, f"{separation.__name__}.network", raising=False)
    with pytest.raises(InputError, match="--method paper needs torch"):
        separate(method="paper")
    assert separate().method == pb.SEPARATION_METHOD_DENSITY


@pytest.mark.parametrize(
    ("name", "replacement", "cause"),
    [
        ("front", STRANGER, "front.png: explains nothing of xray.png"),
        ("front", np.roll(FRONT, 5, axis=1), "front.png: .*`intonaco image register`"),
        ("front", FRONT[1:], "front.png: is 131 x 100 pixels, .*`intonaco image register`"),
        ("front", FRONT * 0, "front.png: is nearly all black"),
        ("xray", np.full(SHAPE, 90, np.uint8), "xray.png: is of one even tone"),
        ("xray", levels(FRONT_XRAY[:40]), "xray.png: is 131 x 40 pixels; to be learnt from"),
    ],
)
def test_pictures_that_cannot_be_separated_are_refused(name, replacement, cause):
    write(f"{name}.png", replacement)
    with pytest.raises(InputError, match=cause):
        separate()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"back": "front.png"}, "is given for both"),
        ({"front": "xray.png"}, "is the radiograph itself"),
        ({"back_flip": "none"}, "--back-flip goes with --back"),
        ({"front_flip": "sideways"}, "no flip 'sideways'"),
        ({"method": "guess"}, "no method 'guess'"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        separate(**options)
