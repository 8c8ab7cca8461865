"""Correlation at every shift, by OpenCV's Fourier transform: scipy's takes long to import."""

import cv2
import numpy as np

from intonaco_io.arrays import Floats


def as_pairs(fields: np.ndarray) -> Floats:
    """The same complex memory as (..., 2), for OpenCV."""
    return fields.view(np.float32).reshape(*fields.shape, 2)


def spectra(fields: np.ndarray, least_rows: int, least_columns: int) -> np.ndarray:
    """Of each (rows, columns) field, padded with zeros to a size that is quick."""
    shape = cv2.getOptimalDFTSize(least_rows), cv2.getOptimalDFTSize(least_columns)
    padded = np.zeros((*fields.shape[:-2], *shape), np.complex64)
    padded[..., : fields.shape[-2], : fields.shape[-1]] = fields
    for field in as_pairs(padded.reshape(-1, *shape)):
        cv2.dft(field, field, nonzeroRows=fields.shape[-2])
    return padded


def slid(scenes: np.ndarray, patterns: np.ndarray) -> Floats:
    """From `spectra`: the real correlation with the pattern's corner at each place, wrapping."""
    product = scenes * patterns.conj()
    for field in as_pairs(product.reshape(-1, *product.shape[-2:])):
        cv2.dft(field, field, cv2.DFT_INVERSE | cv2.DFT_SCALE)
    return np.asarray(product.real)
