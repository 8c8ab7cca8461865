"""The physics of X-ray fluorescence spectra, their fit, and maps of the elements."""
