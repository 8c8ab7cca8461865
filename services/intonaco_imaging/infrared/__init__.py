"""Visible and infrared light together: the underdrawing, and false colour."""
