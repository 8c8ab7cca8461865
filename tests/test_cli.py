import json
import shutil
import subprocess
import sys

import pytest

from benchmarks.running import INTONACO
from benchmarks.surveys import read_rows


def intonaco(*words, cwd):
    return subprocess.run([INTONACO, *map(str, words)], cwd=cwd, capture_output=True, text=True)


def test_a_simulated_survey_is_mapped_in_any_folder_and_marked_as_simulated(tmp_path):
    assert intonaco("taps", "simulate", "--out", "wall", cwd=tmp_path).returncode == 0
    done = intonaco("taps", "map", "wall", cwd=tmp_path)
    assert done.stdout.startswith("Simulated survey")
    assert "wall-map/map.png" in done.stdout
    result = json.loads((tmp_path / "wall-map/result.json").read_text())
    assert result["simulated"] is True
    assert result["total"]["low_m2"] < 0.029 < result["total"]["high_m2"]
    assert result["record"]["provenance"]["inputs"][0]["role"] == "survey"
    assert str(tmp_path) not in json.dumps(result)
    assert list(read_rows(tmp_path / "wall-map/taps.csv")[0])[:5] == [
        "file",
        "x_mm",
        "y_mm",
        "p_detached",
        "verdict",
    ]
    assert "usable" in intonaco("taps", "check", "wall/0000.wav", cwd=tmp_path).stdout


def test_nothing_is_overwritten_unasked_and_edits_not_even_then(wall_folder, tmp_path):
    survey = shutil.copytree(wall_folder, tmp_path / "wall")
    table = (survey / "taps.csv").read_bytes()

    def run(*more):
        return intonaco("taps", "map", "wall", "--out", *more, cwd=tmp_path)

    (tmp_path / "taps.csv").write_bytes(table)
    assert "is not from a result" in run(".", "--overwrite").stderr
    assert (tmp_path / "taps.csv").read_bytes() == table
    assert run("wall/map").returncode == 0
    assert "--overwrite" in run("wall/map").stderr
    assert run("wall/map", "--overwrite").returncode == 0
    (survey / "map/taps.csv").write_text("my notes")
    assert "was edited" in run("wall/map", "--overwrite").stderr
    assert (survey / "map/taps.csv").read_text() == "my notes"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["taps", "map", "nowhere"], "nowhere: no such file or folder"),
        (["taps", "map", "."], "holds no WAV or FLAC"),
        (["taps", "map", "a.txt"], "a.txt: is a table"),
        (["taps", "map", ".", "--grid", "16"], "such as 16x12"),
        (["taps", "map", ".", "--grid", "4x4"], "--pitch-mm"),
        (["taps", "map", ".", "--artwork", "a"], "needs a server"),
        (["taps", "check", "a.txt"], "a.txt: not a readable WAV"),
        (["taps", "check", "b.wav"], "b.wav: No such file"),
        (["catalogue", "list"], "needs a server"),
        (["serve", "gateway"], "INTONACO_TOKEN: Field required"),
    ],
)
def test_a_mistake_gets_its_cause_and_no_traceback(tmp_path, words, cause):
    (tmp_path / "a.txt").write_text("notes")
    done = intonaco(*words, cwd=tmp_path)
    assert done.returncode != 0
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def loaded_by(*words):
    script = "import sys, intonaco.cli as c; c.main(standalone_mode=False); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, words)], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_help_and_a_local_map_load_nothing_heavy(wall_folder, tmp_path):
    assert not loaded_by("--help") & {"numpy", "google.protobuf", "grpc"}
    modules = loaded_by("taps", "map", wall_folder, "--out", tmp_path / "map")
    assert "numpy" in modules
    assert not modules & {"scipy", "grpc", "nats", "minio", "pydantic", "torch"}


def test_overwriting_never_deletes_the_survey_being_mapped(tmp_path):
    intonaco("taps", "simulate", "--out", "wall", "--taps-per-side", 6, cwd=tmp_path)
    done = intonaco("taps", "map", "wall", "--out", "wall", "--overwrite", cwd=tmp_path)
    assert "is the input itself" in done.stderr
    assert len(list(tmp_path.glob("wall/*.wav"))) == 36
    intonaco("taps", "map", "wall", "--out", "map", cwd=tmp_path)
    again = ["--labels", "map/taps.csv", "--out", "map", "--overwrite"]
    assert "is an input of this run" in intonaco("taps", "map", "wall", *again, cwd=tmp_path).stderr
