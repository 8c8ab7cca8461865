import re

import numpy as np
import pytest
import soundfile

from benchmarks.surveys import map_path
from intonaco import InputError
from intonaco_acoustic.simulator import room_noise

GRID = {"grid": (16, 16), "pitch_mm": 30}
RATE = 48_000


def tap_times(row_pause_s=0.0, unsteadiness=0.04):
    gaps = 0.3 * np.random.default_rng(1).lognormal(0, unsteadiness, 256)
    gaps[::16] += row_pause_s
    return 1.5 + np.cumsum(gaps)


def record(path, times_s, taps):
    """Taps among room noise, with a voice now and then."""
    rng = np.random.default_rng(2)
    sound = 4e-4 * room_noise(round((max(times_s) + 1) * RATE), RATE, rng)
    seconds = np.arange(RATE) / RATE
    voice = sum(np.sin(2 * np.pi * 130 * n * seconds) / n for n in range(1, 20)) * np.hanning(RATE)
    for start in (0, 20 * RATE, 41 * RATE):
        sound[start : start + RATE] += 0.002 * voice
    for at_s, samples in zip(times_s, taps, strict=True):
        sound[round(at_s * RATE) :][: len(samples)] += samples
    soundfile.write(path, sound, RATE, "PCM_16")
    return path


@pytest.mark.parametrize("back_and_forth", [False, True])
def test_taps_are_found_through_noise_and_laid_on_the_grid(wall, tmp_path, back_and_forth):
    order = np.arange(256).reshape(16, 16)
    if back_and_forth:
        order[1::2] = order[1::2, ::-1]
    times = tap_times(1.0, unsteadiness=0.15)
    path = record(tmp_path / "wall.flac", times, wall.samples[order.ravel()])
    mapped = map_path(
        path, tmp_path / "map", back_and_forth=back_and_forth, references=[121], **GRID
    )
    assert np.abs([float(row["time_s"]) for row in mapped.rows] - times).max() < 0.006
    places = np.array([(float(row["x_mm"]), float(row["y_mm"])) for row in mapped.rows])
    assert (places + 25 == wall.xy_mm[order.ravel()]).all()
    assert set(mapped.verdicts[wall.truth[order.ravel()] == 1]) == {"detached"}
    assert len(mapped.response.areas) == 4


def suggested(error, option):
    minutes, seconds = re.search(rf"{option} (\d+):([\d.]+)\)", str(error.value)).groups()
    return 60 * int(minutes) + float(seconds)


@pytest.mark.parametrize("row_pause_s", [0, 1])
def test_a_missed_tap_is_located_and_can_be_stood_in_for(wall, tmp_path, row_pause_s):
    times = tap_times(row_pause_s)
    path = record(tmp_path / "wall.wav", np.delete(times, 104), np.delete(wall.samples, 104, 0))
    with pytest.raises(InputError, match=r"(?s)wall.wav: heard 255 taps.*row 7, tap 9") as error:
        map_path(path, tmp_path / "map", **GRID)
    assert suggested(error, "--missed-at") == pytest.approx(times[104], abs=0.05)
    mapped = map_path(path, tmp_path / "map", missed_at_s=[times[104]], **GRID)
    assert np.flatnonzero(mapped.verdicts == "retake").tolist() == [104]
    assert len(mapped.response.areas) == 4


def test_a_stray_knock_is_located_and_can_be_skipped(wall, tmp_path):
    times = tap_times()
    stray = times[40] + 0.14
    path = record(tmp_path / "wall.wav", [*times, stray], [*wall.samples, wall.samples[0]])
    with pytest.raises(InputError, match="heard 257 taps") as error:
        map_path(path, tmp_path / "map", **GRID)
    assert suggested(error, "--skip-at") == pytest.approx(stray, abs=0.02)
    assert map_path(path, tmp_path / "map", skip_at_s=[stray], **GRID).response.taps.retake == 0


@pytest.mark.parametrize("row_pause_s", [0, 1])
def test_a_miss_and_a_stray_that_cancel_do_not_shift_the_map_silently(wall, tmp_path, row_pause_s):
    times = tap_times(row_pause_s)
    times[57] = times[102] + 0.14
    mapped = map_path(record(tmp_path / "wall.wav", times, wall.samples), tmp_path / "map", **GRID)
    assert set(mapped.verdicts[58:102]) == {"retake"}
    assert "retake" not in mapped.verdicts[130:]


def test_two_misses_made_up_by_knocks_at_the_end_are_refused(wall, tmp_path):
    times = tap_times(1, unsteadiness=0.15)
    times[[20, 25]] = times[-1] + np.array([2, 2.3])
    with pytest.raises(InputError, match=r"(?s)seem out of place.*row 2, .*heard 14, not 16"):
        map_path(record(tmp_path / "wall.wav", times, wall.samples), tmp_path / "map", **GRID)


def test_a_door_in_the_pause_between_rows_is_offered_for_skipping(wall, tmp_path):
    times = tap_times(2)
    door = times[47] + 1.1
    path = record(tmp_path / "wall.wav", [*times, door], [*wall.samples, wall.samples[68]])
    with pytest.raises(InputError, match="heard 257 taps") as error:
        map_path(path, tmp_path / "map", **GRID)
    assert suggested(error, "--skip-at") == pytest.approx(door, abs=0.02)


def test_a_faint_sound_is_a_tap_only_on_the_beat(wall, tmp_path):
    times, taps = tap_times(1), wall.samples.copy()
    taps[120] *= 0.13
    path = record(tmp_path / "wall.wav", [*times, times[47] + 0.6], [*taps, taps[120]])
    rows = map_path(path, tmp_path / "map", **GRID).rows
    assert np.abs([float(row["time_s"]) for row in rows] - times).max() < 0.006


def test_a_bounce_is_one_tap_to_retake(wall, tmp_path):
    times = tap_times()
    path = record(
        tmp_path / "wall.wav", [*times, times[9] + 0.03], [*wall.samples, 0.6 * wall.samples[9]]
    )
    assert map_path(path, tmp_path / "map", **GRID).rows[9]["fault"] == "double"


@pytest.mark.parametrize("grid", [(12, 16), (32, 6), (8, 24)])
def test_a_wrong_grid_with_the_right_count_is_noticed(wall, tmp_path, grid):
    path = record(tmp_path / "wall.wav", tap_times(1)[:192], wall.samples[:192])
    with pytest.raises(InputError, match="is it 16x12"):
        map_path(path, tmp_path / "map", grid=grid, pitch_mm=30)
    assert (
        len(map_path(path, tmp_path / "map", grid=grid, pitch_mm=30, trust_count=True).rows) == 192
    )


@pytest.mark.parametrize(
    "samples", [[], np.zeros(RATE), np.random.default_rng(0).normal(0, 0.1, RATE)]
)
def test_a_recording_with_no_taps_says_so(tmp_path, samples):
    soundfile.write(tmp_path / "wall.wav", samples, RATE)
    with pytest.raises(InputError, match="heard 0 taps"):
        map_path(tmp_path / "wall.wav", tmp_path / "map", **GRID)


def test_a_recording_of_under_two_seconds_is_heard(wall, tmp_path):
    sound = np.zeros((6, RATE // 4))
    sound[:, 2000 : 2000 + wall.samples.shape[1]] = wall.samples[:6]
    soundfile.write(tmp_path / "wall.wav", sound.ravel(), RATE, "PCM_24")
    rows = map_path(tmp_path / "wall.wav", tmp_path / "map", grid=(3, 2), pitch_mm=30).rows
    expected = np.arange(6) / 4 + 2000 / RATE
    assert np.abs([float(row["time_s"]) for row in rows] - expected).max() < 0.006
