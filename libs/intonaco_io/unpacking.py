"""What readers of other programs' files share."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from intonaco_io.errors import InputError, IntonacoError


def scratch_file(scratch: Path, size_bytes: int, name: str) -> Path:
    """Where to unpack a cube that cannot be read by windows as it is."""
    if size_bytes > 0.9 * shutil.disk_usage(scratch).free:
        raise InputError(f"{name}: needs {size_bytes / 2**30:.1f} GiB of scratch space to unpack")
    return Path(mkdtemp(dir=scratch)) / "cube"


@contextmanager
def read_by_library(name: str, kind: str) -> Iterator[None]:
    """Around another's parser, which may meet a damaged file with any exception at all."""
    try:
        yield
    except IntonacoError:
        raise
    except Exception as error:
        raise InputError(
            f"{name}: not a readable {kind} file; it may be damaged or cut short"
        ) from error
