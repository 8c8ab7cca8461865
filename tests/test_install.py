"""As a new user installs it: from a git URL and from a wheel, into a new environment."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*words, cwd):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.full
@pytest.mark.timeout(900)
def test_a_git_url_and_a_wheel_each_give_a_working_command_without_torch(tmp_path):
    source = tmp_path / "source"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    run("git", "init", "-q", cwd=source)
    run("git", "add", ".", cwd=source)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "commit",
        "-qm",
        "Test",
        cwd=source,
    )
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", cwd=source)
    programs = tmp_path / "venv/bin"
    for number, what in enumerate([f"git+{source.as_uri()}", *(tmp_path / "dist").glob("*.whl")]):
        run(programs / "pip", "install", what, cwd=tmp_path)
        run(programs / "intonaco", "taps", "simulate", "--out", f"wall{number}", cwd=tmp_path)
        assert "A4" in run(programs / "intonaco", "taps", "map", f"wall{number}", cwd=tmp_path)
        picture = f"wall{number}-map/map.png"
        assert "crack" in run(
            programs / "intonaco", "damage", "detect", picture, "--overwrite", cwd=tmp_path
        )
        assert "Filled" in run(
            programs / "intonaco", "restore", "auto", picture, "--overwrite", cwd=tmp_path
        )
        onto = "register", picture, "--to", picture, "--overwrite"
        assert "Aligned" in run(programs / "intonaco", "image", *onto, cwd=tmp_path)
        (tmp_path / "red.csv").write_text(
            "nm,red\n" + "".join(f"{nm},{5 + 70 * (nm > 590)}\n" for nm in range(400, 701, 10))
        )
        for words in ["identify"], ["unmix", "--palette", "revigo"]:
            run(programs / "intonaco", "spectra", *words, "red.csv", "--overwrite", cwd=tmp_path)
        run(programs / "pip", "uninstall", "-y", "intonaco", cwd=tmp_path)
    assert number == 1
    assert "torch" not in run(programs / "pip", "list", cwd=tmp_path)
