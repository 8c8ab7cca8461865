"""Spectra and cubes, as instruments save them. docs/spectra.md says what is read."""
