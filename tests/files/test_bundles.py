import os
import zipfile

import pytest

from intonaco_io import bundles
from intonaco_io.bundles import Bundle, pack_folder
from intonaco_io.errors import InputError


def fill(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return folder


def test_the_same_files_pack_to_the_same_bytes_whenever_they_were_written(tmp_path):
    names = ["b.wav", "a.wav", "row 1/è.WAV"]
    first, second = fill(tmp_path / "1", names), fill(tmp_path / "2", names[::-1])
    os.utime(second / "a.wav", (0, 0))
    for folder in (first, second):
        pack_folder(folder, [".wav"], folder.with_suffix(".zip"))
    assert first.with_suffix(".zip").read_bytes() == second.with_suffix(".zip").read_bytes()


def test_other_hidden_and_result_files_stay_behind(tmp_path):
    left = ["invoice.pdf", "._a.wav", ".git/b.csv", "map/result.json", "map/taps.csv"]
    pack_folder(
        fill(tmp_path / "s", ["a.wav", "taps.csv", *left]), [".wav", ".csv"], tmp_path / "z"
    )
    with zipfile.ZipFile(tmp_path / "z") as archive:
        assert archive.namelist() == ["a.wav", "taps.csv"]


def test_a_zip_made_by_compressing_a_folder_reads_like_the_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "z", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("wall/taps.csv", "wall/wav/a.wav", "__MACOSX/wall/._taps.csv"):
            archive.writestr(name, name)
    with Bundle(tmp_path / "z", "z") as bundle:
        assert bundle.members == ["taps.csv", "wav/a.wav"]
        assert bundle.read("taps.csv", 100) == b"wall/taps.csv"
        with pytest.raises(InputError, match="larger than the limit"):
            bundle.read("taps.csv", 5)


def test_a_folder_past_the_limit_is_refused_before_it_is_packed(tmp_path):
    with (fill(tmp_path / "s", ["a.wav"]) / "a.wav").open("wb") as sparse:
        sparse.truncate(bundles.MOST_BYTES + 1)
    with pytest.raises(InputError, match="the limits are"):
        pack_folder(tmp_path / "s", [".wav"], tmp_path / "z")
    assert not (tmp_path / "z").exists()
