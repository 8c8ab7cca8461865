"""Spectral analysis: which pigments, how much, and where."""
