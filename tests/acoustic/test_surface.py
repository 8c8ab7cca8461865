import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intonaco_acoustic.surface import map_surface


def grid(columns, rows, across=30.0, down=30.0):
    return np.stack(np.meshgrid(np.arange(columns) * across, np.arange(rows) * down), 2).reshape(
        -1, 2
    )


def surface(xy_mm, p_detached):
    return map_surface(xy_mm, np.asarray(p_detached, float), np.ones(len(xy_mm), bool))


@pytest.mark.parametrize(("across", "down"), [(30, 30), (20, 50), (250, 100)])
def test_each_tap_of_a_grid_speaks_for_one_cell(across, down):
    mapped = surface(grid(8, 6, across, down), np.ones(48))
    assert mapped.tapped_m2 == pytest.approx(48 * across * down / 1e6, rel=0.01)
    assert mapped.total.area_m2 == pytest.approx(mapped.tapped_m2, rel=0.02)
    assert mapped.detachments[0].open_ended


@given(st.floats(40, 200), st.floats(-15, 15), st.floats(-15, 15), st.integers(0, 9), st.booleans())
def test_the_bounds_hold_a_disc_wherever_it_lies_among_the_taps(radius, x, y, seed, scattered):
    xy_mm = grid(18, 18) + scattered * np.random.default_rng(seed).uniform(-9, 9, (324, 2))
    mapped = surface(xy_mm, np.hypot(*(xy_mm - (255 + x, 255 + y)).T) < radius)
    (found,) = mapped.detachments
    assert found.extent.low_m2 <= np.pi * radius**2 / 1e6 <= found.extent.high_m2
    assert not found.open_ended


def test_halving_the_spacing_halves_the_width_of_the_bounds():
    def width(pitch):
        xy_mm = grid(600 // pitch, 600 // pitch, pitch, pitch)
        total = surface(xy_mm, np.hypot(*(xy_mm - 290).T) < 170).total
        return total.high_m2 - total.low_m2

    assert width(40) / width(20) == pytest.approx(2, rel=0.15)


def test_wall_between_two_patches_is_neither_tapped_nor_counted():
    xy_mm = np.vstack([grid(5, 5), grid(5, 5) + np.array([20_000, 9_000])])
    mapped = surface(xy_mm, np.ones(50))
    assert mapped.tapped_m2 == pytest.approx(50 * 0.03**2, rel=0.01)
    assert len(mapped.detachments) == 2
    assert mapped.tapped.size < 20_000


def test_a_window_in_the_survey_is_a_hole_in_the_area():
    xy_mm = grid(12, 12)
    xy_mm = xy_mm[(np.abs(xy_mm - 165) > 60).any(axis=1)]
    (found,) = surface(xy_mm, np.ones(len(xy_mm))).detachments
    assert len(found.outline.interiors) == 1
    assert found.extent.area_m2 == pytest.approx((144 - 16) * 0.03**2, rel=0.03)


def test_uncertain_taps_raise_only_the_high_bound():
    mapped = surface(grid(6, 6), np.full(36, 0.6))
    assert (mapped.detachments, mapped.total.area_m2) == ([], 0)
    assert mapped.total.high_m2 == pytest.approx(36 * 0.03**2, rel=0.01)


def test_coarse_taps_beside_fine_ones_speak_for_their_own_cells():
    xy_mm = np.vstack([grid(15, 15), grid(4, 3, 150, 150) + np.array([510, 60])])
    mapped = surface(xy_mm, np.zeros(len(xy_mm)))
    coarse_m2 = mapped.tapped_m2 - 0.45**2
    assert 0.75 < coarse_m2 / (12 * 0.15**2) <= 1  # less along the seam
