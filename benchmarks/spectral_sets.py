"""The real spectra that tests and benchmarks read in place."""

from benchmarks.frescoes import IMAGES

SPECTRA = IMAGES.with_name("spectra")
