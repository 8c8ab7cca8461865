import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intonaco_io.errors import InputError
from intonaco_spectral.files.jcamp import read_jcamp
from tests.spectral.saving import NM, RED, read, saved

JCAMP = (
    "##TITLE=t\n##XUNITS=1/CM\n##YUNITS=ABSORBANCE\n##FIRSTX=1\n##LASTX={0}\n##NPOINTS={0}\n"
    "##XYDATA=(X++(Y..Y))\n{1}\n##END=\n"
)
AMPTEK = "<<PMCA SPECTRUM>>\nLIVE_TIME - 0\nREAL_TIME - 2,5\n{}<<DATA>>\n5\n7\n9\n<<END>>\n"


@pytest.mark.parametrize(
    "table",
    [
        "1 1 2 3 3 2\n6 1 0 -1 -2 -3",
        "1 1.0E0 2E0 0.3E+1 3 2 1 0 -10E-1 -2 -3 $$ a remark",
        "1+1+2+3+3+2+1+0-1-2-3",
        "1ABCCBA@abc",
        "1AJJ%jj\n6Ajjjj\n10c",
        "1AJT%jX",
        "1ABC\n4CjV\n8ajT",
    ],
)
def test_each_jcamp_encoding_gives_the_same_numbers(table):
    (spectra,) = read_jcamp(JCAMP.format(10, table), "t")
    assert spectra.values.tolist() == [[1, 2, 3, 3, 2, 1, 0, -1, -2, -3]]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(-600, 600), min_size=2, max_size=30))
def test_jcamp_differences_decode_to_what_was_encoded(values):
    def packed(value, plus, minus):
        digits = str(abs(value))
        return (minus if value < 0 else plus)[int(digits[0])] + digits[1:]

    table = "\n".join(
        f"{at + 1}{packed(values[at], '@ABCDEFGHI', '@abcdefghi')}"
        + "".join(packed(it, "%JKLMNOPQR", "%jklmnopqr") for it in np.diff(values[at : at + 5]))
        for at in range(0, len(values), 4)
    )
    assert read_jcamp(JCAMP.format(len(values), table), "t")[0].values.tolist() == [values]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.jdx", JCAMP.format(10, "1AJJ%jj\n6Ejjjj"), "line 9: is damaged"),
        ("t.jdx", JCAMP.format(10, "1 1 2 3"), "has 3 points, but ##NPOINTS=10"),
        ("t.jdx", JCAMP.format(10, "1As99999999999"), "more points than"),
        ("t.mca", AMPTEK.format("")[:-9], "is cut short"),
        ("t.spx", "<a><b>", "not a readable SPX"),
        ("t.pdz", b"\x19\0" + bytes(40), "PDZ"),
        ("t.spc", b"\0K" + bytes(40), "not a readable SPC"),
        ("t.0", b"\n\n\xfe\xfe" + bytes(9), "OPUS|no spectrum"),
        ("t.asd", b"as7" + bytes(600), "export it as text"),
        ("t.png", b"\x89PNG", "is one picture"),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"^{name}.*({cause})"):
        read(saved(tmp_path / name, content))


def test_an_xml_entity_reads_no_other_file(tmp_path):
    other = saved(tmp_path / "other", "1,2,3")
    text = (
        f'<!DOCTYPE a [<!ENTITY e SYSTEM "{other.as_uri()}">]><a>'
        '<ClassInstance Type="TRTSpectrum"><Channels>&e;</Channels></ClassInstance></a>'
    )
    with pytest.raises(InputError, match="not a readable SPX"):
        read(saved(tmp_path / "t.spx", text))


@pytest.mark.parametrize("points", ["0 1\n2 1.04", "0 1000\n2 1040"])
def test_an_mca_gives_its_calibration_and_no_live_time_of_zero(tmp_path, points):
    text = AMPTEK.format(f"<<CALIBRATION>>\nLABEL - Channel\n{points}\n")
    (spectrum,) = read(saved(tmp_path / "t.mca", text), "xrf").spectra
    np.testing.assert_allclose([spectrum.axis, spectrum.values], [[1, 1.02, 1.04], [5, 7, 9]])
    assert spectrum.facts == {"real_time_s": 2.5}


def test_a_missing_calibration_is_asked_for(tmp_path):
    path = saved(tmp_path / "t.mca", AMPTEK.format(""))
    assert read(path).spectra[0].axis_unit == "channel"
    with pytest.raises(InputError, match="has no energy calibration; give --calibration"):
        read(path, "xrf")
    for calibration in (0.5, 0.02), {0: 0.5, 100: 2.5}:
        (spectrum,) = read(path, "xrf", calibration=calibration).spectra
        np.testing.assert_allclose(spectrum.axis, [0.5, 0.52, 0.54])


def test_a_single_spc_is_scaled_by_its_main_exponent(tmp_path):
    header = struct.pack("<BBBbIddIBB", 0, 0x4B, 0, 4, 3, 100, 300, 1, 13, 0).ljust(544, b"\0")
    path = saved(tmp_path / "t.spc", header + struct.pack("<3i", 2**28, 2**29, -(2**27)))
    (spectrum,) = read(path, "vibrational").spectra
    np.testing.assert_allclose([spectrum.axis, spectrum.values], [[100, 200, 300], [1, 2, -0.5]])


def test_rruff_names_its_mineral(tmp_path):
    text = "##NAMES=Azurite\n##RRUFFID=R1\n##LOCALITY=1, 2, 3\n400, 5\n401, 7\n402, 6\n##END=\n"
    (spectrum,) = read(saved(tmp_path / "t.txt", text)).spectra
    assert (spectrum.name, spectrum.axis_unit) == ("Azurite R1", "1/cm")
    assert spectrum.values.tolist() == [5, 7, 6]


def test_usgs_wavelengths_are_found_a_folder_up_and_deleted_channels_are_gaps(tmp_path):
    def listed(values):
        return " splib07a Record=1: x\n" + "".join(f"{it:.7e}\n" for it in values)

    saved(tmp_path / "splib07a_Wavelengths_X_microns.txt", listed(NM / 1000))
    path = saved(tmp_path / "a" / "splib07a_Red_X.txt", listed([-1.23e34, *RED[1:]]))
    (spectrum,) = read(path, "reflectance").spectra
    np.testing.assert_allclose([spectrum.axis, spectrum.values], [NM, [np.nan, *RED[1:]]])


def test_avantes_counts_give_reflectance_against_their_own_references(tmp_path):
    text = "Wave;Sample;Dark;Reference\n[nm];[counts];[counts];[counts]\n"
    text += "".join(f"{x};{100 + 2000 * y};100;2100\n" for x, y in zip(NM, RED, strict=True))
    (spectrum,) = read(saved(tmp_path / "t.txt", text), "reflectance").spectra
    np.testing.assert_allclose(spectrum.values, RED)
