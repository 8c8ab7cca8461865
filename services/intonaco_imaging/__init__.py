"""Technical imaging: every picture in one frame, and what lies under the paint."""
