"""Every target beside its measured figure: `make bench`."""
