import os

import pytest
from hypothesis import settings

from benchmarks.frescoes import IMAGES, IMAGING
from benchmarks.spectral_sets import SPECTRA
from benchmarks.surveys import TAPS, simulated, write_labels
from intonaco import Client

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def _no_users_mesh(tmp_path_factory):
    """Whatever the shell has set, no test reaches the user's own server or data."""
    with pytest.MonkeyPatch.context() as patch:
        for name in set(os.environ) - {"INTONACO_CACHE", "INTONACO_REAL_DATA"}:
            if name.startswith("INTONACO_"):
                patch.delenv(name)
        patch.setenv("INTONACO_DATA", str(tmp_path_factory.mktemp("unused-data")))
        patch.setenv("INTONACO_MODELS", str(tmp_path_factory.mktemp("models")))
        yield


@pytest.fixture(scope="session")
def wall():
    """The simulated PICUS mock-up, 16 x 16."""
    return simulated()


@pytest.fixture(scope="session")
def wall_folder(wall, tmp_path_factory):
    return wall.write(tmp_path_factory.mktemp("surveys") / "wall")


@pytest.fixture(scope="session")
def real_taps():
    if not TAPS.is_dir():
        pytest.skip(f"no real surveys in {TAPS}")
    return TAPS


@pytest.fixture(scope="session")
def real_images():
    if not IMAGES.is_dir():
        pytest.skip(f"no real pictures in {IMAGES}")
    return IMAGES


@pytest.fixture(scope="session")
def real_imaging():
    if not IMAGING.is_dir():
        pytest.skip(f"no real technical images in {IMAGING}")
    return IMAGING


@pytest.fixture(scope="session")
def real_spectra():
    if not SPECTRA.is_dir():
        pytest.skip(f"no real spectra in {SPECTRA}")
    return SPECTRA


@pytest.fixture(scope="session")
def wall_labels(wall, tmp_path_factory):
    """The truth of every tap of `wall_folder`."""
    return write_labels(wall, range(256), tmp_path_factory.mktemp("labels") / "labels.csv")


@pytest.fixture(scope="session")
def chapel(wall_folder, wall_labels, tmp_path_factory):
    """The folder of a model that was trained on `wall_folder`, and kept as `chapel`."""
    out = tmp_path_factory.mktemp("trained") / "chapel"
    Client("").taps.train(wall_folder, out, labels=wall_labels, name="chapel")
    return out
