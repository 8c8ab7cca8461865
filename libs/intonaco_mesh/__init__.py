"""Serving, jobs, storage, events and telemetry: written once, and knowing no analysis."""
