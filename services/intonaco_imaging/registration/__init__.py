"""Laying one picture over another. docs/registration-method.md describes the steps."""
