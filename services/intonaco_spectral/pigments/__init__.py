"""Which pigment a spectrum shows."""
