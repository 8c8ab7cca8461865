"""A guess at a painting's colours from its MA-XRF cube, after Bombini and others."""
