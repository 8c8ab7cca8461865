import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.image_underdrawing import contrast_to_noise
from benchmarks.phantoms import measured_paints, reflectance
from intonaco import Client
from intonaco.cli.imaging import image
from intonaco.errors import InputError
from intonaco.v1 import infrared_pb2 as pb
from intonaco_imaging.infrared import patches, revealing
from intonaco_imaging.infrared.levelling import levelled
from intonaco_imaging.infrared.network import Network
from tests.imaging.drawn_panel import deep, panel, read, write_envi, write_pair

underdrawing = Client("").image.underdrawing
CUBE, DRAWN = panel()
BARE = cv2.dilate(DRAWN.view(np.uint8), np.ones((3, 3))) == 0


def contrast(path):
    return contrast_to_noise(read(path), DRAWN, BARE)


def test_the_network_shows_a_drawing_better_than_any_band_or_regression(tmp_path):
    scan = write_envi(tmp_path / "scan.hdr", CUBE)
    response = underdrawing(scan, tmp_path / "cnn")
    underdrawing(scan, tmp_path / "linear", method="linear")
    best_band = max(contrast_to_noise(it, DRAWN, BARE) for it in CUBE.transpose(2, 0, 1))
    ours = contrast(tmp_path / "cnn/underdrawing.png")
    assert ours > 4 * best_band
    assert ours > 1.5 * contrast(tmp_path / "linear/underdrawing.png")
    assert response.lines == pb.HIDDEN_LINES_FOUND
    assert (response.visible_band_count, response.infrared_band_count) == (3, 3)
    lines = read(tmp_path / "cnn/lines.png") > 0
    assert lines[DRAWN].mean() > 0.9
    assert lines[BARE].mean() < 0.05


def test_a_soft_shifted_reflectogram_serves_and_its_blank_edge_is_left_out(tmp_path):
    photograph, reflectogram = write_pair(tmp_path, CUBE)
    lit = CUBE[..., 4] * np.linspace(0.8, 1, 128)
    soft = cv2.GaussianBlur(np.vstack([lit[:1], lit[:-1]]), (0, 0), 1)
    soft[:, :12] = 0
    cv2.imwrite(reflectogram, deep(soft))
    out = tmp_path / "out"
    arguments = photograph, "--infrared", reflectogram, "--width-mm", 64, "--out", out
    result = CliRunner().invoke(image, ["underdrawing", *map(str, arguments)])
    assert "Hidden lines found" in result.output
    assert json.loads((out / "result.json").read_text())["frame"]["pixel_mm"] == 0.5
    layer = read(out / "underdrawing.png")
    assert layer.dtype == np.uint16
    assert not layer[:, :12].any()
    assert layer[:, 14:].all()
    drawn, bare = (np.roll(it, 1, axis=0)[:, 14:] for it in (DRAWN, BARE))
    assert contrast_to_noise(layer[:, 14:], drawn, bare) > 3


def test_no_drawing_gives_no_finding_and_opaque_paint_is_marked(tmp_path):
    cube = panel(darkening=0)[0].copy()
    cube[40:90, 40:90] = np.random.default_rng(1).normal(0.04, 0.003, (50, 50, 6))
    response = underdrawing(write_envi(tmp_path / "scan.hdr", cube), out := tmp_path / "out")
    assert response.lines == pb.HIDDEN_LINES_NONE_SEEN
    assert not read(out / "lines.png").any()
    assert np.percentile(read(out / "underdrawing.png"), 1) > 0.5 * 65535
    unseen = read(out / "unseen.png") > 0
    assert unseen[44:86, 44:86].all()
    assert unseen.sum() < 1.3 * 50 * 50


def test_tiles_leave_no_seam_when_it_learns_from_blocks(tmp_path, monkeypatch):
    scan = write_envi(tmp_path / "scan.hdr", panel(328)[0][100:180])
    monkeypatch.setattr(patches, "_MOST_BLOCKS", 4)
    underdrawing(scan, tmp_path / "whole")
    monkeypatch.setattr(revealing, "TILE_PX", 168)
    assert underdrawing(scan, tmp_path / "tiled").lines == pb.HIDDEN_LINES_FOUND
    whole, tiled = (read(tmp_path / it / "underdrawing.png") for it in ("whole", "tiled"))
    assert np.abs(whole.astype(int) - tiled).max() <= 2


def test_an_enlarged_reflectogram_is_examined_at_its_own_sharpness(tmp_path):
    large = cv2.resize(CUBE[..., :4], (513, 513), interpolation=cv2.INTER_CUBIC)
    large[..., 3] = cv2.GaussianBlur(large[..., 3], (0, 0), 4)
    scan = write_envi(tmp_path / "scan.hdr", large, (450, 550, 650, 900))
    response = underdrawing(scan, tmp_path / "out")
    assert response.working_step_px > 1
    layer = read(tmp_path / "out/underdrawing.png")
    assert layer.shape == (513, 513)
    small = cv2.resize(layer, (128, 128), interpolation=cv2.INTER_AREA)
    assert contrast_to_noise(small, DRAWN, BARE) > 2


def test_what_cannot_be_learnt_from_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"scan\.hdr: fewer than 4,096 pixels"):
        underdrawing(write_envi(tmp_path / "scan.hdr", CUBE[:40, :40]), tmp_path / "out")
    cube = panel(328)[0].copy()
    cube[..., 4] = np.roll(cube[..., :3].mean(axis=2), 6, axis=1)
    photograph, reflectogram = write_pair(tmp_path, cube)
    with pytest.raises(InputError, match=r"reflectogram\.png: lies about .* image register"):
        underdrawing(photograph, tmp_path / "out", infrared=reflectogram)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 6), min_size=2, max_size=4), st.integers(0, 99))
def test_the_gradients_agree_with_finite_differences(sizes, seed):
    rng = np.random.default_rng(seed)
    network = Network(sizes, rng)
    inputs, slopes = rng.normal(size=(7, sizes[0])), rng.normal(size=(7, sizes[-1]))
    for part in network._parts:
        part += rng.normal(size=part.shape)
    before = (network(inputs) * slopes).sum()
    for part, gradient in zip(network._parts, network.gradients(slopes), strict=True):
        kept = part.copy()
        part += rng.normal(0, 1e-5, part.shape)
        change = (network(inputs) * slopes).sum() - before
        assert change == pytest.approx(((part - kept) * gradient).sum(), abs=1e-9)
        part[:] = kept


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(30, 70), st.floats(-1, 1), st.floats(-1, 1))
def test_levelling_takes_an_offset_and_a_guide_and_leaves_a_line(width, offset, share):
    guide = np.random.default_rng(0).standard_normal((50, width), np.float32)
    residual = offset + share * guide
    residual[20] -= 5
    rest = levelled(residual, [guide], np.ones(guide.shape, bool), (1, 1), is_drawn=True)
    assert rest[20] == pytest.approx(-5, abs=0.15)
    assert rest[21:] == pytest.approx(0, abs=0.15)


def test_the_phantoms_paints_give_back_their_measured_readings(real_imaging):
    readings = np.load(real_imaging / "painting-vis-nir-igre/materials.npz")["firenze"][..., 0]
    modelled = np.concatenate([reflectance(*measured_paints(), it) for it in (0.85, 0.08)])
    assert np.abs(modelled - readings).mean() < 0.01
