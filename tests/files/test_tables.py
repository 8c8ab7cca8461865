import csv
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intonaco_io.errors import InputError
from intonaco_io.lengths import axis_heading, read_positions_mm
from intonaco_io.tables import MOST_BYTES, as_text, read_table

COLUMNS = {"file": "file", "x": axis_heading("x"), "y": axis_heading("y")}


def read(data, name="taps.csv", unit=None):
    table = read_table(
        data.encode() if isinstance(data, str) else data, name, COLUMNS, list(COLUMNS)
    )
    return table.texts("file"), read_positions_mm(table, unit).tolist()


@pytest.mark.parametrize(
    "data",
    [
        "file,x_mm,y_mm\npiù.wav,12.5,1040\nb.wav,0,-30\n",
        "file;x_mm;y_mm\r\npiù.wav;12,5;1040\r\nb.wav;0;-30\r\n".encode("cp1252"),
        "File\tX (mm)\tY [mm]\npiù.wav\t12.5\t1040\nb.wav\t0\t−30".encode("utf-16"),
        "\ufeffsep=;\nWall, 2027;;\nfile;x_mm;y_mm\n\npiù.wav;12,5;1.040,0\n;;\nb.wav;0;-30\n",
        'file,x_mm,y_mm\rpiù.wav,"12,5",1 040\rb.wav,0,-30\r',
        'notes,y_mm,file,x_mm\n"a, b","1,040.0",più.wav,12.5\n,-30,b.wav,0,,\n',
        "file, x_cm, y_cm\npiù.wav, 1.25, 104\nb.wav, 0, -3\n",
        "file,x_m,y_m\npiù.wav,0.0125,1.040\nb.wav,0,-3e-2\n",
        "file,x,y\n,mm,mm\npiù.wav,12.5,1040\nb.wav,0,-30\n",
        "file,x,y\npiù.wav,12.5 mm,104 cm\nb.wav,0 mm,-30 mm\n",
        "# probe 2\nfile x_mm y_mm\npiù.wav  12.5  1040\nfile x_mm y_mm\nb.wav 0 -30\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    rows = [(file, place) for file, place in zip(*read(data), strict=True) if file]
    assert rows == [("più.wav", [12.5, 1040]), ("b.wav", [0, -30])]


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns():
    book = openpyxl.Workbook()
    book.active.append(["Site notes"])
    sheet = book.create_sheet()
    for row in (["North wall"], [], ["File", "x (m)", "y (m)"], ["a.wav", 1.125, 2]):
        sheet.append(row)
    book.save(saved := io.BytesIO())
    assert read(saved.getvalue(), "taps.xlsx") == (["a.wav"], [[1125, 2000]])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "it is empty"),
        ("file,x_mm\na.wav,1\n", "no header row with the columns file, x, y"),
        ("file,x,y\na.wav,1,2\n", "the x column has no unit"),
        ("file,x_mm,y_mm\na.wav,1,2\nb.wav,three,4\n", "line 3: x is 'three'"),
        ("file,x_mm,y_mm\na.wav,inf,2\n", "line 2: x is 'inf'"),
        ("file,x_mm,y_mm\na.wav,1e999,2\n", "line 2: the position is too large"),
        ("file,x_mm,y_mm\na.wav,1,\n", "line 2: one of x and y is missing"),
        ("file,x_mm,y_mm\na.wav,12,5,40,5\n", "line 2: 5 cells under 3 headings"),
        ("file;x_mm;y_mm\na.wav;960;0\nb.wav;1.040;0\n", "line 3: 1.040 could be a decimal or"),
        ("file;x_mm;y_mm\na.wav;1,5;0\nb.wav;2.5;0\n", "line 3: x is '2.5'"),
        ("file,x_mm,x_cm,y_mm\n", "both x_mm and x_cm"),
    ],
)
def test_a_bad_or_ambiguous_table_is_refused_with_its_place_and_cause(data, cause):
    with pytest.raises(InputError, match=f"taps.csv.*{cause}"):
        read(data)


def test_a_unit_serves_bare_headings_but_cannot_overrule_others():
    assert read("file,x,y\na,1,2\n", unit="cm")[1] == [[10, 20]]
    with pytest.raises(InputError, match="headings say mm"):
        read("file,x_mm,y_mm\na,1,2\n", unit="cm")


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit of 32 MiB"):
        read(bytes(MOST_BYTES + 1))


@given(
    st.lists(st.tuples(*[st.integers(-(10**7), 10**7)] * 2), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.booleans(),
)
def test_positions_survive_any_separator_decimal_mark_and_grouping(
    hundredths, separator, mark, grouped
):
    marks = str.maketrans(".,", ",." if mark == "," else ".,")
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerow(["file", "x_mm", "y_mm"])
    for place in hundredths:
        writer.writerow(["a", *(f"{n / 100:{',' * grouped}.2f}".translate(marks) for n in place)])
    assert np.allclose(read(text.getvalue())[1], np.array(hundredths) / 100)


@given(
    st.binary(max_size=60) | st.text('0123456789.,;e-+ m"\n\0²', max_size=40).map(str.encode),
    st.sampled_from(["a.csv", "a.xlsx"]),
)
def test_any_bytes_are_read_or_refused_in_words(junk, name):
    try:
        files, places = read(b"file,x_mm,y_mm\n" + junk, name)
    except InputError as error:
        refusal = str(error)
    else:
        assert len(files) == len(places)
        return
    assert refusal.startswith(name)


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a"])
def test_a_formula_is_written_as_text_and_read_back_as_it_was(name):
    assert as_text(name).startswith("'")
    assert read(f"file,x_mm,y_mm\n{as_text(name)},1,2\n")[0] == [name]
