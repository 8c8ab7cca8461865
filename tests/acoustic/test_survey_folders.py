import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
import soundfile
from PIL import Image
from scipy.signal import resample_poly

from benchmarks.surveys import file_name, map_path
from intonaco import InputError


@pytest.fixture(scope="module")
def clean(wall_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("clean")
    return map_path(wall_folder, out), out


@pytest.fixture
def folder(wall_folder, tmp_path):
    return shutil.copytree(wall_folder, tmp_path / "parete più a nord")


def edit_table(folder, change):
    (folder / "taps.csv").write_text(change((folder / "taps.csv").read_text()), encoding="utf-8")


@pytest.mark.parametrize(
    ("suffix", "subtype", "rate_hz", "channels"),
    [
        (".flac", "PCM_16", 48_000, [1]),
        (".WAV", "FLOAT", 200_000, [1, -1]),
        (".wav", "PCM_32", 44_100, [0, 1]),
        (".wav", "PCM_16", 16_000, [1]),
    ],
)
def test_any_format_rate_depth_and_channels_give_the_same_areas(
    wall, clean, folder, tmp_path, suffix, subtype, rate_hz, channels
):
    for tap, samples in enumerate(resample_poly(wall.samples, rate_hz, wall.rate_hz, axis=1)):
        (folder / file_name(tap)).unlink()
        soundfile.write(
            (folder / file_name(tap)).with_suffix(suffix),
            np.outer(samples, channels),
            rate_hz,
            subtype,
        )
    mapped = map_path(folder, tmp_path / "map")
    assert len(mapped.response.areas) == 4
    assert np.mean(mapped.verdicts == clean[0].verdicts) > 0.95


def test_one_recording_at_a_lower_rate_is_not_damage(wall, clean, folder, tmp_path):
    soundfile.write(
        folder / file_name(137), resample_poly(wall.samples[137], 1, 2), 24_000, "PCM_24"
    )
    mapped = map_path(folder, tmp_path / "map")
    assert mapped.verdicts[137] == "sound"
    assert "24,000 Hz" in mapped.response.notes[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: re.sub(r"(?m)^0*(\d+)\.wav", r"\1", text),
        lambda text: re.sub(r"(?m)^(\d+)\.wav", r"C:\\Rilievo\\\1.WAV", text),
        lambda text: (
            "Parete nord\n\n" + text.replace(",", ";").replace("x_mm;y_mm", "X (mm);Y (mm)")
        ),
    ],
)
def test_a_table_as_a_spreadsheet_leaves_it_gives_the_same_result(clean, folder, tmp_path, change):
    edit_table(folder, change)
    assert map_path(folder, tmp_path / "map").rows == clean[0].rows


def test_a_zip_and_a_folder_with_no_table_give_the_same_verdicts(clean, folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "sent", "zip", tmp_path, folder.name)
    assert map_path(archive, tmp_path / "zipped").rows == clean[0].rows
    (folder / "taps.csv").unlink()
    gridded = map_path(folder, tmp_path / "gridded", grid=(16, 16), pitch_mm=30)
    assert (gridded.verdicts == clean[0].verdicts).all()


def test_a_tap_with_no_position_is_judged_but_not_mapped(folder, tmp_path):
    edit_table(folder, lambda text: re.sub(r"0068\.wav,.*", "0068.wav,,", text))
    mapped = map_path(folder, tmp_path / "map")
    assert (mapped.rows[68]["x_mm"], mapped.verdicts[68]) == ("", "detached")
    assert "no position" in mapped.response.notes[0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: (f / "0007.wav").unlink(), r"taps.csv, line 9: .*no recording '0007.wav'"),
        (lambda f: (f / "0007.wav").write_bytes(b"RIFF"), "0007.wav: not a readable WAV"),
        (
            lambda f: soundfile.write(f / "0007.wav", [np.nan] * 99, 48_000, "FLOAT"),
            "0007.wav: holds",
        ),
        (
            lambda f: soundfile.write(f / "0007.wav", np.zeros(31 * 8000), 8000),
            "0007.wav: lasts 31 s",
        ),
        (lambda f: (f / "taps.csv").unlink(), "has no taps.csv"),
        (
            lambda f: edit_table(f, lambda t: t + "0001.wav,5,5\n"),
            "line 258: 0001.wav is listed on",
        ),
        (lambda f: edit_table(f, lambda t: t.replace("_mm", "_m")), "is their unit right"),
        (
            lambda f: (f / "taps.tsv").write_text("file\tx_mm\ty_mm\n0001.wav\t1\t2\n"),
            "they differ",
        ),
    ],
)
def test_a_bad_survey_is_refused_with_its_cause_and_writes_nothing(folder, tmp_path, spoil, cause):
    spoil(folder)
    with pytest.raises(InputError, match=cause):
        map_path(folder, tmp_path / "map")
    assert not (tmp_path / "map").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,label\n0001.wav,hollow?\n", "line 2: the label 'hollow"),
        ("file,label\n9999.wav,sound\n", "line 2: the survey has no recording"),
        ("file,label\n0001.wav,C0\n0001.wav,c3\n", "line 3: 0001.wav is labelled both"),
    ],
)
def test_bad_labels_are_refused_by_line(wall_folder, tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=f"labels.csv, {cause}"):
        map_path(wall_folder, tmp_path / "map", labels=tmp_path / "labels.csv")


def test_the_outlines_are_in_real_millimetres_and_have_the_stated_areas(clean):
    mapped, out = clean
    svg = ElementTree.parse(out / "areas.svg").getroot()
    assert svg.get("width") == svg.get("viewBox").split()[2] + "mm"
    for path, area in zip(svg.findall(".//{*}path"), mapped.response.areas, strict=True):
        points = np.array(re.findall(r"([-\d.]+),([-\d.]+)", path.get("d")), float)
        assert shapely.Polygon(points).area / 1e6 == pytest.approx(area.extent.area_m2, rel=0.002)


def test_the_map_puts_photograph_and_damage_at_their_places(wall_folder, tmp_path):
    picture = Image.new("RGB", (700, 500), "white")
    picture.paste((0, 160, 0), (620, 50, 680, 150))  # x 520 to 580 mm: beside the taps
    picture.save(tmp_path / "wall.png")
    placed = {"photo": tmp_path / "wall.png", "photo_width_mm": 700, "photo_origin_mm": (-100, 0)}
    response = map_path(wall_folder, tmp_path / "map", **placed).response
    to_pixels = np.linalg.inv(np.reshape(response.map_transform.matrix, (3, 3)))
    with Image.open(tmp_path / "map/map.png") as drawn:
        pixels = np.asarray(drawn).astype(int)

    def around(x_mm, y_mm):
        column, row, _ = (to_pixels @ (x_mm, y_mm, 1)).astype(int)
        return pixels[row - 7 : row + 7, column - 7 : column + 7].reshape(-1, 3)

    assert np.median(around(550, 100), axis=0).tolist() == [0, 160, 0]
    assert len(np.unique(around(550, 100), axis=0)) > 1  # hatched as untapped
    red, _, blue = np.median([around(130, 130), around(250, 250)], axis=1).T
    assert red[0] > blue[0] + 50
    assert blue[1] > red[1] + 20
    with pytest.raises(InputError, match="--photo-width-mm"):
        map_path(wall_folder, tmp_path / "other", photo=tmp_path / "wall.png")


def test_names_stay_text_in_the_table_and_the_outlines(folder, tmp_path):
    (folder / "0000.wav").rename(folder / "=1+1.wav")
    edit_table(folder, lambda text: text.replace("0000.wav", "=1+1.wav"))
    mapped = map_path(folder.rename(tmp_path / "<b>&"), tmp_path / "map")
    assert mapped.rows[0]["file"] == "'=1+1.wav"
    assert ElementTree.parse(tmp_path / "map/areas.svg").find("{*}title").text.endswith("<b>&")
