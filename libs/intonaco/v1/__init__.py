"""The contracts: modules generated from protos/intonaco/v1."""
