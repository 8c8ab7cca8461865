"""The RPCs of the technical-imaging service."""
