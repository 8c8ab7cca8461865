"""Finding nats-server and minio, or fetching them once into the user's cache."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock

from intonaco_io.errors import IntonacoError


def find_or_fetch(program: str, tell: Callable[[str], None]) -> Path:
    cache = Path(
        os.environ.get("INTONACO_CACHE") or platformdirs.user_cache_dir("intonaco")
    ).resolve()
    # Debian puts nats-server in /usr/sbin, which is not on an ordinary user's PATH.
    places = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", str(cache / "bin")])
    if found := shutil.which(program, path=places):
        return Path(found)

    (cache / "bin").mkdir(parents=True, exist_ok=True)
    target, failures = cache / "bin" / program, []
    sources: list[tuple[str, Callable[[str, Path], None]]] = [("conda-forge", _from_conda_forge)]
    if program == "nats-server" and shutil.which("apt-get"):
        sources.insert(0, ("the system's packages", _from_apt))
    with FileLock(cache / "fetch.lock"):
        for source, fetch in sources:
            if target.exists():
                break
            tell(f"Fetching {program} from {source} (first start only)")
            with tempfile.TemporaryDirectory(dir=cache) as folder:
                try:
                    fetch(program, Path(folder))
                    next(Path(folder, "root").glob(f"**/*bin/{program}")).replace(target)
                except subprocess.CalledProcessError as error:
                    failures.append(f"{source}: {error.stderr.strip()[-200:]}")
                except Exception as error:  # rattler's errors share no base class
                    failures.append(f"{source}: {str(error).strip()[:200] or 'not in the package'}")
    if not target.exists():
        raise IntonacoError(
            f"{program} is not installed and could not be fetched ({'; '.join(failures)}). "
            "Connect to a network once, or put it on the PATH"
        )
    return target


def _from_apt(program: str, folder: Path) -> None:
    """Needs no root, and leaves the system's own package lists alone."""
    (folder / "lists/partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder / 'lists'}", f"-oDir::Cache={folder}"]

    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True, timeout=600)

    run(*apt, "update")
    run(*apt, "download", program)
    run("dpkg", "-x", next(folder.glob("*.deb")), "root")


def _from_conda_forge(program: str, folder: Path) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [{"minio": "minio-server >=2024.12"}.get(program, program)],  # has conditional PUT
            gateway=rattler.Gateway(cache_dir=folder / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        # Both are self-contained Go programs, and need none of the packages that they name.
        own = [record for record in records if record.name.normalized.startswith(program)]
        await rattler.install(
            own, folder / "root", cache_dir=folder / "packages", show_progress=False
        )

    asyncio.run(install())
