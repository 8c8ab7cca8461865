import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from intonaco_io.errors import InputError
from intonaco_spectral.files.saved import Given
from intonaco_spectral.files.tables import read_tables
from tests.spectral.saving import BLUE, NM, RED, read, saved


def lines(*columns, between=",", form="g"):
    rows = zip(*columns, strict=True)
    return "".join(between.join(format(it, form) for it in row) + "\n" for row in rows)


def row(values, between=","):
    return between.join(f"{it:g}" for it in values)


BODY = lines(NM, RED, BLUE)
PER_CENT = lines(NM, 100 * RED, 100 * BLUE)
NAMED = {
    "plain": "wavelength,red,blue\n" + BODY,
    "a letter over the axis": "A,red,blue\n" + PER_CENT,
    "nothing over the axis": ",red,blue\n" + BODY,
    "decimal commas": "nm;red;blue\n" + PER_CENT.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "nm,red,blue\n"
    + "".join(
        f'{x:g},"{a}","{b}"\n'.replace("0.", "0,") for x, a, b in zip(NM, RED, BLUE, strict=True)
    ),
    "a title and a footer": "Panel 3, 12 May 2026\nScans,10\n\nnm,red,blue\n" + BODY + "\nEnd\n",
    "falling": "nm,red,blue\n" + lines(NM[::-1], RED[::-1], BLUE[::-1]),
    "shuffled": "nm,red,blue\n" + "".join(sorted(BODY.splitlines(True), key=lambda it: it[::-1])),
    "micrometres": "Wavelength (µm),red,blue\n" + lines(NM / 1000, RED, BLUE),
    "unnamed micrometres": "x,red,blue\n" + lines(NM / 1000, RED, BLUE),
    "wavenumbers": "cm-1,red,blue\n" + lines(1e7 / NM, RED, BLUE, form=".12g"),
    "spaces": "# Wavelength (nm)  red  blue\n" + lines(NM, RED, BLUE, between="   ", form="e"),
    "a row of units": "Wavelength\tred\tblue\nnm\t%\t%\n" + PER_CENT.replace(",", "\t"),
    "per cent signs": "nm,red,blue\n"
    + "".join(f"{x},{100 * a}%,{100 * b}%\n" for x, a, b in zip(NM, RED, BLUE, strict=True)),
    "an index": ",wavelength,red,blue\n" + lines(range(len(NM)), NM, RED, BLUE),
    "an axis for each": "red,,blue,\nWavelength (nm),%R,Wavelength (nm),%R\n"
    + lines(NM, 100 * RED, NM, 100 * BLUE),
    "a copy of the axis": "A,red,slip,blue\n" + lines(NM, 100 * RED, NM, 100 * BLUE),
    "an empty column": "nm,red,none,blue,\n" + lines(NM, RED, NM * np.nan, BLUE).replace("nan", ""),
    "rows": f"name,{row(NM)}\nred,{row(RED)}\nblue,{row(BLUE)}\n",
    "rows under Wavelength": f"Wavelength,{row(NM)}\nred,{row(RED)}\nblue,{row(BLUE)}\n",
    "rows with labels": f"name,oil,layers,{row(NM)}\nred,a,1,{row(RED)}\nblue,a,2,{row(BLUE)}\n",
    "rows under R400": f"id,R{row(NM, ',R')}\nred,{row(100 * RED)}\nblue,{row(100 * BLUE)}\n",
    "rows under 400 nm": f"id;{row(NM, ' nm;')} nm\nred;{row(RED, ';')}\nblue;{row(BLUE, ';')}\n",
    "a value to a row": "paint,wavelength,reflectance\n"
    + "".join(
        f"{name},{x},{y}\n"
        for name, it in (("red", RED), ("blue", BLUE))
        for x, y in zip(NM, it, strict=True)
    ),
}


def assert_red_and_blue(spectra):
    np.testing.assert_allclose([it.axis for it in spectra], [NM, NM])
    np.testing.assert_allclose([it.values for it in spectra], [RED, BLUE])


@pytest.mark.parametrize("spelling", NAMED)
def test_every_spelling_gives_the_same_spectra(tmp_path, spelling):
    spectra = read(saved(tmp_path / "t.csv", NAMED[spelling]), "reflectance").spectra
    assert [it.name for it in spectra] == ["red", "blue"]
    assert_red_and_blue(spectra)


@pytest.mark.parametrize("text", [BODY, f"{row(NM)}\n{row(RED)}\n{row(BLUE)}\n"])
def test_spectra_with_no_headings_are_named_after_their_file(tmp_path, text):
    spectra = read(saved(tmp_path / "t.txt", text), "reflectance").spectra
    assert [it.name for it in spectra] == ["t 1", "t 2"]
    assert_red_and_blue(spectra)


@pytest.mark.parametrize("names", [["1", "2", "3"], ["400", "410", "420"], ["S1", "S2", "S3"]])
def test_numbered_samples_are_not_taken_for_an_axis(tmp_path, names):
    down = f"nm,{','.join(names)}\n" + lines(NM, RED, BLUE, RED)
    across = f"id,{row(NM)}\n" + "".join(
        f"{n},{row(it)}\n" for n, it in zip(names, (RED, BLUE, RED), strict=True)
    )
    for text in down, down.replace("nm", "A"), down.replace("nm", ""), across:
        spectra = read(saved(tmp_path / "t.csv", text)).spectra
        assert [it.name for it in spectra] == names
        assert_red_and_blue(spectra[:2])


@pytest.mark.parametrize("mark", [",", " ", "'"])
def test_counts_may_have_their_thousands_set_apart(tmp_path, mark):
    text = f"Energy;counts\n1;950\n2;1{mark}050\n3;12{mark}000\n4;800\n"
    (spectrum,) = read(saved(tmp_path / "t.csv", text)).spectra
    assert (spectrum.axis_unit, spectrum.values.tolist()) == ("keV", [950, 1050, 12000, 800])


def test_a_workbook_is_read_past_its_sheet_of_notes(tmp_path):
    book = Workbook()
    book.active.append(["Measured in May", 2026])
    sheet = book.create_sheet()
    for cells in [["nm", "red", "blue"], *np.column_stack([NM, RED, BLUE]).tolist()]:
        sheet.append(cells)
    book.save(tmp_path / "t.xlsx")
    assert_red_and_blue(read(tmp_path / "t.xlsx").spectra)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (2 + RED, 100),  # a black, in per cent
        (1.5 + RED / 2, 100),
        (0.8 + 20 * (NM > 760), 100),  # dark but for the infrared
        (RED * 150, 100),  # whiter than its reference
        (RED / 50, 1),
        (np.where(abs(NM - 600) < 40, 1.65, 0.5), 1),  # fluorescent
        (np.where(NM < 410, 40, RED), 1),  # noise at the end of the range
    ],
)
def test_per_cent_is_told_from_fractions(tmp_path, values, scale):
    (spectrum,) = read(saved(tmp_path / "t.csv", lines(NM, values)), "reflectance").spectra
    np.testing.assert_allclose(spectrum.values, values / scale, rtol=1e-5)


def test_a_heading_or_an_option_settles_the_darkest_per_cent(tmp_path):
    marked = saved(tmp_path / "a.csv", "nm,black (%)\n" + lines(NM, RED))
    bare = saved(tmp_path / "b.csv", lines(NM, RED))
    for measured in read(marked), read(bare, full_scale=100):
        np.testing.assert_allclose(measured.spectra[0].values, RED / 100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nm,a\n", "holds no table of numbers"),
        ("nm,a\n" + lines(NM, RED).replace("400,", "n/a,"), "line 2: 'n/a' is not a number"),
        (f"id,{row(NM)}\nred,{row(RED)}\n".replace("475", "?", 1), "'.' is not a wavelength"),
        ("nm,a\n" + lines(NM, RED).replace("500,", "5OO,"), "line 6: '5OO' is not a number"),
        ("nm,a\n" + lines(NM, RED).replace("425,", "425,x"), "line 3: 'x0.05' is not a number"),
        ("nm,a\n" + lines(NM, RED).replace(".", ","), "line 2: has more cells than"),
        (lines(NM, RED * 50_000), "raw values, not reflectance; give the references"),
        (lines(NM, 0.9 + 3 * (NM > 760)), "could be per cent or fractions"),
        ("nm,Absorbance\n" + lines(NM, RED), "holds absorbance"),
        ("keV,counts\n" + lines(NM / 100, RED), "its axis is in keV"),
        (lines(RED), "gives no wavelengths; give --wavelengths"),
        (f"id,{row(NM[1:])}\nred,{row(RED)}\n", "line 2: has more values than the 20"),
        (lines(NM, *[RED] * 60, 100 * BLUE), "t 61 is far above 1"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"^t.csv.*({cause})"):
        read(saved(tmp_path / "t.csv", text), "reflectance")


@pytest.mark.parametrize(
    "text",
    [
        lines(RED, BLUE),
        f"{row(RED)}\n{row(BLUE)}\n",
        f'"lead red 2" \t\t{row(RED, " \t")}\n"blue"\t{row(BLUE, "\t")}\n',
    ],
)
def test_bare_values_take_the_axis_that_is_given_or_beside_them(tmp_path, text):
    path = saved(tmp_path / "paints.tsv", text)
    assert_red_and_blue(read(path, wavelengths=(400, 900, 25)).spectra)
    assert_red_and_blue(read(path, wavelengths=saved(tmp_path / "x.txt", lines(NM))).spectra)
    with pytest.raises(InputError, match="but --wavelengths gives 11"):
        read(path, wavelengths=(400, 900, 50))
    saved(tmp_path / "other-wavelengths.txt", row(NM[1:]))
    saved(tmp_path / "wavelengths.txt", row(NM))
    assert_red_and_blue(read(path).spectra)
    saved(tmp_path / "other-wavelengths.txt", row(NM + 1))
    with pytest.raises(InputError, match="its axis could be"):
        read(path)


def test_raw_counts_become_reflectance_against_their_references(tmp_path):
    lamp, dark = 10 * NM, np.full(len(NM), 300)
    path, white, black = (
        saved(tmp_path / f"{at}.csv", lines(NM, it + dark, form=".10g"))
        for at, it in enumerate([lamp * RED, lamp * 0.5, 0])
    )
    measured = read(path, "reflectance", white=white, dark=black, white_reflectance=0.5)
    np.testing.assert_allclose(measured.spectra[0].values, RED)
    with pytest.raises(InputError, match="are the two swapped"):
        read(path, white=black, dark=white)


def test_a_folder_names_each_spectrum_once_and_says_what_it_left_out(tmp_path):
    for name in "p10.csv", "p2.csv", "more/p2.csv":
        saved(tmp_path / name, "nm,sample\n" + lines(NM, RED))
    saved(tmp_path / "notes.txt", "Measured in May")
    measured = read(tmp_path)
    assert [it.name for it in measured.spectra] == ["p2", "p2 (2)", "p10"]
    assert measured.notes == ["Left out, as holding no spectra: notes.txt"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(
            st.sampled_from(
                ["", "nm", "a", "0", "1", "0,5", "400", "410", "420", "#", "1e999", '"', "-"]
            ),
            max_size=9,
        ),
        max_size=10,
    ),
    st.sampled_from(";\t ,"),
)
def test_any_text_gives_spectra_or_a_refusal(rows, separator):
    try:
        blocks = read_tables("\n".join(map(separator.join, rows)).encode(), "t", Given())
    except InputError:
        return
    for it in blocks:
        assert it.values.shape == (len(it.names), len(it.values[0] if it.axis is None else it.axis))
