"""How much of each paint a spectrum holds."""
