"""Which pigments an XRF spectrum allows, and the simulated paint that teaches it."""
