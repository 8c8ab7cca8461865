"""How the network is made, and tuned to a lab."""
