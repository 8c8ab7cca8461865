import numpy as np
import pytest

from intonaco import Client
from intonaco.errors import InputError
from intonaco_spectral.pigments.vibrations import PeakLibrary
from intonaco_spectral.spectra import Spectrum
from tests.spectral.test_pigments import COBALT_BLUE, matches, write

AXIS = np.arange(120.0, 1800)


def peaks(*places, width=5):
    heights = (1 / (1 + rank) for rank in range(len(places)))
    return sum(
        it / (1 + ((AXIS - at) / width) ** 2) for at, it in zip(places, heights, strict=True)
    )


RAMAN = {
    "vermilion": peaks(253, 343, 284),
    "calcite": peaks(1086, 282, 712),
    "gypsum": peaks(1008, 414, 494, 1135),
}
GLOW = 8 * np.exp(-(((AXIS - 1300) / 900) ** 2))


def judged(values, quantity="intensity", references=RAMAN):
    library = PeakLibrary(
        [Spectrum(name, AXIS, it, "1/cm", "intensity") for name, it in references.items()]
    )
    return library.identify(Spectrum("a", AXIS, values, "1/cm", quantity), 3)


def test_peaks_are_matched_through_fluorescence_noise_a_shift_and_a_cosmic_ray(tmp_path):
    spot = 500 * (peaks(1090, 286, 716, width=7) + GLOW) + np.random.default_rng(0).normal(
        0, 8, len(AXIS)
    )
    spot[400] += 5000
    library = write(tmp_path / "library.csv", RAMAN, AXIS, "Raman shift (cm-1)")
    table = write(tmp_path / "spot.csv", {"spot": spot}, AXIS, "Raman shift (cm-1)")
    (finding,) = Client("").spectra.identify(table, tmp_path / "o", library=library).findings
    assert finding.features[0].wavenumber_per_cm == 1090
    assert [matches(tmp_path / "o")[0][it] for it in ("pigment", "verdict")] == ["calcite", "match"]


def test_a_material_that_the_library_lacks_is_unknown():
    assert judged(peaks(548, 1096, 258)).doubt == "unlike all in the library"


@pytest.mark.parametrize("seed", range(3))
def test_noise_on_fluorescence_matches_nothing(seed):
    assert judged(GLOW + np.random.default_rng(seed).normal(0, 0.05, len(AXIS))).doubt


def test_the_second_material_of_a_mixture_is_named():
    finding = judged(RAMAN["vermilion"] + 0.5 * RAMAN["gypsum"])
    assert (finding.candidates[0].pigment, finding.also) == ("vermilion", "gypsum")


def test_transmittance_matches_a_library_of_absorbance():
    finding = judged(0.9 * 10 ** -RAMAN["gypsum"], "transmittance")
    assert (finding.candidates[0].pigment, finding.doubt) == ("gypsum", "")


def test_repeats_of_a_material_share_their_confidence():
    repeats = {"calcite__1": RAMAN["calcite"], "calcite (2)": RAMAN["calcite"]}
    finding = judged(RAMAN["calcite"], references=repeats | {"gypsum": RAMAN["gypsum"]})
    assert ([it.pigment for it in finding.candidates], finding.doubt) == (["calcite", "gypsum"], "")


def test_raman_needs_a_library_of_its_own_technique(tmp_path):
    table = write(tmp_path / "spot.csv", {"spot": RAMAN["calcite"]}, AXIS, "wavenumber")
    with pytest.raises(InputError, match="give --library"):
        Client("").spectra.identify(table, tmp_path / "o")
    with pytest.raises(InputError, match="must be of the same technique"):
        Client("").spectra.identify(
            table, tmp_path / "o", library=write(tmp_path / "l.csv", {"a": COBALT_BLUE})
        )
