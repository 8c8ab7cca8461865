"""The acoustic classifier: from taps on a wall to a map of detached plaster."""
