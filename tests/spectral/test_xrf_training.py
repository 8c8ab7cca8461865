from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.xrf_mock_ups import write_spectra
from intonaco import Client
from intonaco_io.errors import InputError
from intonaco_spectral.xrf_pigments.labels import Label, read_labels
from intonaco_spectral.xrf_pigments.models import read_model, shipped
from intonaco_spectral.xrf_pigments.naming import bands_of, weigh
from intonaco_spectral.xrf_pigments.training.examples import Example, split
from intonaco_spectral.xrf_pigments.training.network import Network
from tests.spectral.test_xrf_naming import fit_of, painted


def labels_of(tmp_path, text):
    (path := tmp_path / "labels.csv").write_text(text, encoding="utf-8")
    labels = read_labels(path, path.name, ["Spot 1", "Spot 2", "Spot 3"], shipped().names)
    return {name: it.pigments for name, it in labels.items()}


@pytest.mark.parametrize(
    "text",
    [
        "spectrum,pigment\nSpot 1,vermilion + lead white\nSpot 2,Han blue\nSpot 3,\n",
        "Our mock-ups\n\nFile;Pigments\nspot_1.mca;Cinnabar, Lead-White\nSPOT2; Han  blue \n",
        "name\tlabel\nSpot 1\tvermilion\nSpot 2\tHan blue\nSpot 1\twhite lead\nSpot 2\than Blue\n",
        "Sample,Pigment\nSpot 1,vermilion over lead white\nSpot 2,Han blue\nSpot 3,n/a\n",
        "Spot,Pigment 1,Pigment 2\nSpot 1,Vermilion,lead white\nSpot 2,Han blue,\n",
    ],
)
def test_labels_are_read_as_people_type_them(tmp_path, text):
    expected = {"Spot 1": {"vermilion", "lead white"}, "Spot 2": {"Han blue"}}
    assert labels_of(tmp_path, text) == expected


def test_a_label_of_no_spectrum_is_refused_with_its_line(tmp_path):
    with pytest.raises(InputError, match=r"labels\.csv, line 3: no spectrum is named 'Spot 9'"):
        labels_of(tmp_path, "spectrum,pigment\nSpot 1,umber\nSpot 9,umber\n")


@pytest.mark.parametrize("seed", range(5))
def test_whole_samples_are_held_out_but_never_a_pigment_s_last(seed):
    pigments = ["smalt", *["umber"] * 7]
    examples = [
        Example(f"{sample}{repeat}", None, Label(str(sample), {pigment}))
        for sample, pigment in enumerate(pigments)
        for repeat in "abc"
    ]
    learnt, held = ({it.label.sample for it in part} for part in split(examples, seed))
    assert (len(held), learnt & held, "0" in learnt) == (2, set(), True)


def test_the_shipped_graph_gives_what_torch_gives():
    model, bands = shipped(), bands_of(fit_of("azurite"))
    network = Network(len(model.names))
    weights = {name: torch.tensor(it) for name, it in model.weights.items() if name != "head.prior"}
    network.load_state_dict(weights)
    expected = network(torch.tensor(bands[None])).sigmoid()[0].tolist()
    assert list(model.chances(bands).values()) == pytest.approx(expected, abs=1e-4)


def test_training_teaches_a_new_name_and_forgets_no_old_one(tmp_path):
    spectra = [painted(it) for it in ("viridian", "zinc white")]
    labels = tmp_path / "labels.csv"
    labels.write_text(
        "spectrum,pigment\nviridian,Our green + indigo\nzinc white,zinc white + gold\n"
    )
    path = write_spectra(tmp_path / "lab.csv", spectra)
    response = Client("").xrf.train(path, tmp_path / "out", labels=labels, steps=25)
    assert response.pigments == ["Our green", "gold", "zinc white"]
    assert "zinc white is labelled gold, but shows no Au." in response.notes
    assert not response.HasField("after")
    assert "Not learnt, for want of an element that XRF sees: indigo." in response.notes

    model = read_model(tmp_path / "out" / "model.safetensors", "model")
    green = fit_of("viridian")
    fresh = replace(green, counts=np.random.default_rng(1).poisson(green.fitted / 2).astype(float))
    assert {it.pigment: it.score for it in weigh(fresh, model, "cnn")}["Our green"] > 0.5
    scores = {it.pigment: it.score for it in weigh(fit_of("vermilion"), model, "cnn")}
    assert scores["vermilion"] > 0.9
    assert "Our green" not in scores
