"""How the shipped model of pigments is made."""
