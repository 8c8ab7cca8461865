"""The options that say how spectra are read. A command passes them on as `**options`."""

from intonaco.cli.options import together

spectrum_options = together()  # for commands on reflectance, Raman and infrared
xrf_options = together()
