"""How far real paint and real readings stray from the model, as covariances.

`ANY_PAINT` and the thickness are those under which REVIGO's paint-outs are likeliest. The finer
errors are set well above what that set shows, so that another instrument's do not decide a recipe.
"""

import numpy as np

from intonaco_io.arrays import Floats

# Each row is a length in nm over which errors agree, then deviations of log K alone, of log S
# alone, and of both together.
Spread = tuple[tuple[float, float, float, float], ...]
_LEVEL = np.inf
ANY_PAINT: Spread = ((_LEVEL, 1.7, 2.0, 1.0), (150, 1.6, 0.22, 0.34), (30, 0.03, 0.01, 0.01))
ONE_BATCH: Spread = ((_LEVEL, 0.1, 0.1, 0.1), (150, 0.05, 0.01, 0.01))  # each paint of a mixture
ONE_COAT: Spread = ((_LEVEL, 0.1, 0.05, 0), (150, 0.1, 0.02, 0.02), (40, 0.02, 0.003, 0.003))
YELLOWING, DUST = 0.05, 0.003  # of K: the medium's at 400 nm, and at all bands
# The length, then deviations of reflectance: added and in proportion for each reading alone, and
# the same for all readings of one paint-out.
READING = (
    (_LEVEL, 3e-4, 5e-3, 1e-3, 5e-3),
    (150, 1e-3, 2e-3, 2e-3, 5e-3),
    (20, 2e-4, 2e-4, 5e-4, 1e-3),
    (1e-3, 5e-4, 1e-3, 0, 0),
)
THICKNESS = 0.3  # of log thickness, from one drawdown to the next
WHITE_GROUND, BLACK_GROUND = 0.02, 0.65  # of log reflectance from within, where it is not read
UNREAD = 10.0  # the deviation of a band that has no value


def likeness(nm: Floats, length_nm: float) -> Floats:
    """Matern's 3/2 correlation between bands."""
    apart = np.sqrt(3) * np.abs(nm[:, None] - nm) / length_nm
    return np.asarray((1 + apart) * np.exp(-apart))


def of_paint(nm: Floats, spread: Spread) -> Floats:
    """The covariance of log K at every band, followed by log S."""
    parts = [
        np.kron(np.diag([absorption**2, scattering**2]) + both**2, likeness(nm, length))
        for length, absorption, scattering, both in spread
    ]
    return np.asarray(sum(parts))


def of_readings(nm: Floats, count: int) -> tuple[Floats, Floats]:
    """For `count` readings of one paint-out, end to end: errors added, and in proportion."""
    own = np.eye(count)
    added, scaled = np.zeros((2, count * len(nm), count * len(nm)))
    for length, own_added, own_scaled, all_added, all_scaled in READING:
        alike = likeness(nm, length)
        added += np.kron(own * own_added**2 + all_added**2, alike)
        scaled += np.kron(own * own_scaled**2 + all_scaled**2, alike)
    return added, scaled


def of_ground(nm: Floats) -> Floats:
    """The covariance of a ground's log reflectance, for a deviation of 1."""
    return (1 + likeness(nm, 100)) / 2


def of_medium(nm: Floats) -> Floats:
    """(2, band): one deviation of each absorption that no paint of the recipe brings."""
    yellow = np.exp((400 - np.maximum(nm, 380)) / 55)
    return np.array([YELLOWING * yellow, np.full(len(nm), DUST)])
