"""XRF spectra and cubes made from published line energies, without the code under test."""

import h5py
import numpy as np

AXIS = np.arange(900) * 0.03
# The lines' energies in keV, and their rough shares.
LINES = {
    "S": {2.308: 0.94, 2.464: 0.06},
    "Ar": {2.957: 0.9, 3.190: 0.1},
    "Ca": {3.691: 0.88, 4.013: 0.12},
    "Ti": {4.509: 0.88, 4.932: 0.12},
    "Fe": {6.400: 0.88, 7.058: 0.12},
    "Co": {6.925: 0.88, 7.649: 0.12},
    "Cu": {8.041: 0.88, 8.905: 0.12},
    "As": {10.532: 0.86, 11.724: 0.14},
    "Ba": {3.954: 0.02, 4.465: 0.51, 4.828: 0.28, 4.9: 0.06, 5.157: 0.08, 5.531: 0.04, 5.8: 0.01},
    "Hg": {8.721: 0.02, 9.898: 0.05, 9.989: 0.44, 11.823: 0.28, 11.924: 0.1, 13.830: 0.05}
    | {10.651: 0.008, 11.53: 0.02, 11.995: 0.015, 12.277: 0.008, 14.22: 0.009},
    "Pb": {9.185: 0.02, 10.450: 0.05, 10.552: 0.44, 12.614: 0.28, 12.623: 0.1, 14.764: 0.05}
    | {11.349: 0.008, 12.143: 0.006, 12.306: 0.013, 12.793: 0.014, 13.015: 0.01, 15.17: 0.009},
    "Hg M": {2.195: 0.61, 2.282: 0.36, 2.487: 0.03},
    "Pb M": {2.345: 0.61, 2.443: 0.36, 2.653: 0.03},
}


def peak(kev, sigma=None):
    sigma = sigma or np.sqrt(0.04**2 + 4.2e-4 * kev)
    return 0.03 * np.exp(-0.5 * ((AXIS - kev) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))


def _escaping(kev):
    return np.interp(kev, [1.8, 1.9, 3.7, 6.4, 10], [0, 0.018, 0.0085, 0.003, 0.001])


def expected(counts, background=20):
    """`counts` are by element: numbers, or maps of one size."""
    total = background * (0.5 + np.exp(-(((AXIS - 14) / 7) ** 2)))
    for element, amount in counts.items():
        shape = sum(
            share * (peak(kev) + _escaping(kev) * peak(kev - 1.74))
            for kev, share in LINES[element].items()
        )
        total = total + np.asarray(amount)[..., None] * shape
    return total


def write_cube(path, cube, axis=AXIS):
    with h5py.File(path, "w") as file:
        file["counts"] = cube
        if axis is not None:
            file["energy_kev"] = axis
    return path


def three_passages(height=12, width=30, exposure=1):
    """Vermilion, lead white and a copper pigment side by side, on a chalk ground."""
    passage = np.broadcast_to(np.arange(width) * 3 // width, (height, width))
    amounts = {
        "S": (900, 0, 0),
        "Hg M": (1300, 0, 0),
        "Ca": (300, 200, 900),
        "Cu": (0, 0, 12000),
        "Hg": (14000, 0, 0),
        "Pb": (800, 16000, 1200),
        "Pb M": (20, 1500, 40),
    }
    counts = {element: np.array(each)[passage] for element, each in amounts.items()}
    return np.random.default_rng(0).poisson(exposure * expected(counts, 3)).astype(np.uint16)
