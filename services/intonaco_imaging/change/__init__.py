"""What changed between two photographs, whatever their light."""
