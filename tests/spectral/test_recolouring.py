import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

from intonaco.cli.recolouring import recolour as command
from intonaco_io.decoding import HYPOTHESIS
from intonaco_io.errors import InputError
from intonaco_spectral import spectra
from intonaco_spectral.recolouring import colouring
from intonaco_spectral.recolouring.model import Model, shipped
from intonaco_spectral.recolouring.training import palettes
from tests.spectral.xrf_cubes import AXIS, expected, three_passages, write_cube


def recoloured(cube, folder, axis=AXIS):
    scan = spectra.ArrayScan("cube", cube, axis, "keV", "counts")
    return colouring.recolour(scan, shipped(), folder)


def test_the_command_makes_vermilion_reddest_and_marks_its_picture_as_a_hypothesis(tmp_path):
    cube = three_passages()
    cube[0, 0] = 0
    path, out = write_cube(tmp_path / "scan.h5", cube), tmp_path / "out"
    result = CliRunner().invoke(command, [str(path), "--out", str(out)])
    assert result.exit_code == 0, result.output
    assert '"hypothesis": true' in (out / "result.json").read_text()
    with Image.open(out / "recoloured.png") as picture:
        assert picture.text["Description"].startswith(HYPOTHESIS)
        rgba = np.asarray(picture)
    vermilion, white, copper = rgb2lab(rgba[6, [4, 15, 26], :3])
    assert vermilion[1] > max(white[1], copper[1]) + 8
    assert min(copper[1:]) < -3  # green or blue
    assert white[0] > max(vermilion[0], copper[0])
    assert np.argwhere(rgba[..., 3] == 0).tolist() == [[0, 0]]
    assert np.argwhere(np.isnan(tifffile.imread(out / "doubt.tif"))).tolist() == [[0, 0]]


def test_strips_exposure_and_calibration_do_not_change_the_colours(tmp_path, monkeypatch):
    def lab(cube, axis=AXIS):
        return rgb2lab(recoloured(cube, tmp_path, axis).rgba[..., :3])

    cube = three_passages(9, 45).transpose(1, 0, 2)
    whole = lab(cube)
    brief = three_passages(9, 45, exposure=0.3).transpose(1, 0, 2) / 7
    assert deltaE_ciede2000(lab(brief, AXIS * 1.015), whole).mean() < 3
    monkeypatch.setattr(spectra, "strip_rows", lambda *_: 7)
    monkeypatch.setattr(colouring, "_PIXELS_AT_ONCE", 1)
    assert deltaE_ciede2000(lab(cube), whole).max() < 1


def test_a_cube_without_paint_or_without_leads_lines_is_refused(tmp_path):
    bare = np.random.default_rng(0).poisson(expected({}), (3, 3, len(AXIS)))
    with pytest.raises(InputError, match="shows no element"):
        recoloured(bare, tmp_path)
    with pytest.raises(InputError, match=r"needs 3\.2 to 14\.9 keV"):
        recoloured(three_passages()[..., :300], tmp_path, AXIS[:300])


def test_a_colour_is_mixed_mostly_from_the_pigment_that_has_it():
    palette = ["lead white", "bone black", "vermilion", "azurite"]
    colours = np.array(
        [[0.85, 0.83, 0.75], [0.01, 0.01, 0.01], [0.6, 0.03, 0.02], [0.03, 0.1, 0.3]]
    )
    shares = palettes.mixtures(palette, colours, np.random.default_rng(0))
    assert shares.argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_what_training_writes_runs_in_the_shipped_graphs_as_it_does_in_torch(tmp_path):
    torch = pytest.importorskip("torch")
    from safetensors.torch import load_file

    from intonaco_spectral.recolouring.training.network import Network
    from intonaco_spectral.recolouring.training.pretraining import pretrain

    (folder := tmp_path / "paintings-aic" / "train").mkdir(parents=True)
    Image.linear_gradient("L").save(folder / "grey.jpg")
    pretrain(tmp_path, 1, 2, 1, path := tmp_path / "model.safetensors")
    model, network = Model(path), Network()
    network.load_state_dict(load_file(path), strict=False)
    rng = np.random.default_rng(0)
    shapes = {
        "embedding": {"bands": (5, 168), "mean": (1, 168)},
        "transformer": {"overview": (16, 32, 32)},
        "colourist": {"embedded": (16, 3, 7), "context": (128, 8, 8), "places": (3, 7, 2)},
    }
    for part, named in shapes.items():
        inputs = {name: rng.random(shape, np.float32) for name, shape in named.items()}
        answer = network.get_submodule(part)(*(torch.tensor(it)[None] for it in inputs.values()))
        wanted = (answer[0] if part == "embedding" else answer)[0].detach().numpy()
        assert model.run(part, **inputs) == pytest.approx(wanted, abs=1e-3)
