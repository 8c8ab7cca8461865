"""Ways to look at spectra and cubes."""
