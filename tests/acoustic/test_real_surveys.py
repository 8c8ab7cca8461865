"""Concrete slabs with cast-in cracks, and real knocks heard by a microphone."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.surveys import SLABS, map_known, map_path, real
from intonaco import Client


@pytest.mark.parametrize("name", SLABS)
def test_a_slabs_crack_is_found_with_no_labels(real_taps, tmp_path, name):
    known, mapped = real(name), map_path(real_taps / name, tmp_path / "map")
    scored = known.truth >= 0
    assert roc_auc_score(known.truth[scored], mapped.p_detached[scored]) >= 0.98
    assert np.mean(mapped.verdicts == "uncertain") <= 0.15
    crack, true_m2 = mapped.response.areas[0].extent, 0.32 * (0.76 if name.endswith("E5") else 0.32)
    assert crack.low_m2 <= true_m2 <= crack.high_m2


@pytest.mark.parametrize("name", SLABS)
def test_a_slabs_sound_part_is_sound_and_its_crack_alone_is_not(real_taps, name):
    known = real(name)
    assert np.mean(map_known(known.only(known.truth == 0)).verdicts == "sound") >= 0.95
    assert "sound" not in map_known(known.only(known.truth == 1)).verdicts


def test_clean_hammer_strikes_are_usable_and_found_where_they_are(real_taps):
    checks = [
        Client().taps.check(path) for path in sorted(real_taps.glob("knocks-roofing-stones/*.flac"))
    ]
    assert np.mean([check.retake for check in checks]) < 0.05
    # Each file was cut 50 ms before its peak.
    assert np.mean([0.04 < check.onset_s < 0.051 for check in checks]) > 0.95
