"""Overlapping tiles as one picture."""
