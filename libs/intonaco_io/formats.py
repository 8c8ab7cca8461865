"""The suffixes of the files that can be read. This module is cheap to import."""

AUDIO_SUFFIXES = (".wav", ".wave", ".flac")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
MOST_TAPS = 100_000  # in one survey
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".btf", ".webp", ".bmp")
FRAME_SUFFIXES = (".tif", ".tiff", ".png", ".npy", ".fff", ".jpg", ".jpeg")  # of thermal frames
CUBE_DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bil", ".bip", ".bsq", ".bin", ".cube", ".envi")
HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".he5", ".nxs")
JCAMP_SUFFIXES = (".jdx", ".dx", ".jcm", ".jcamp")
OPUS_SUFFIXES = tuple(f".{number}" for number in range(100))
SPECTRUM_SUFFIXES = (
    *TABLE_SUFFIXES,
    *JCAMP_SUFFIXES,
    *OPUS_SUFFIXES,
    *(".asc", ".asd", ".dat", ".dpt", ".prn", ".rruff", ".ttt", ".trt", ".xy"),
    *(".mca", ".pdz", ".sli", ".hdr", ".spc", ".spx"),
)
