"""What a handler works in, and the one way that a handler is run."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from google.protobuf.message import Message

from intonaco import registry
from intonaco.artifacts import artifacts_in, check_file_name, describe
from intonaco.v1.result_pb2 import Artifact, ResultRecord, Transform
from intonaco.version import FORMAT_VERSION, __version__

if TYPE_CHECKING:
    from intonaco_io.frames import Frame
    from intonaco_io.rasters import Picture

Progress = Callable[[float, str], None]  # the fraction done, and the stage in words
IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


class Result(Protocol):
    """The response of any long analysis."""

    @property
    def record(self) -> ResultRecord: ...


class Workspace:
    """A handler's files and its line to the caller, the same on a laptop and in the mesh."""

    def __init__(
        self, fetch: Callable[[Artifact], Path], outputs: Path, scratch: Path, progress: Progress
    ) -> None:
        self._fetch = fetch
        self._progress = progress
        self.outputs = outputs
        self.scratch = scratch  # emptied when the job ends
        self.model = ""  # the method or model that answered, for the provenance
        self.placements: dict[str, Transform] = {}
        self.frame: Frame | None = None  # of the result's pictures

    def read(self, artifact: Artifact) -> Path:
        return self._fetch(artifact)

    def picture(self, artifact: Artifact) -> Picture:
        from intonaco_io.rasters import open_picture  # taps and logs are spared libvips

        self.report(0, f"reading {artifact.file_name}")
        return open_picture(self.read(artifact), artifact.file_name, self.scratch)

    def pictures(self, *artifacts: Artifact) -> list[Picture]:
        """Decoded two at a time."""
        from intonaco_io.rasters import open_picture

        self.report(0, "reading the pictures")
        paths, names = [self.read(it) for it in artifacts], [it.file_name for it in artifacts]
        with ThreadPoolExecutor(2) as threads:
            return list(threads.map(open_picture, paths, names, repeat(self.scratch)))

    def write(self, file_name: str) -> Path:
        """Where to put one of the result's files."""
        return self.outputs / check_file_name(file_name)

    def report(self, done_fraction: float, stage: str) -> None:
        """Tell the caller how far the job is. Raises CancelledError if it is no longer wanted."""
        self._progress(done_fraction, stage)

    def stage(self, start: float, end: float, words: str) -> Callable[[float], None]:
        """Reports one stage's progress as a part of the whole job's."""
        return lambda done_fraction: self.report(start + (end - start) * done_fraction, words)

    def place(self, artifact: Artifact, matrix: Sequence[float] = IDENTITY) -> None:
        """Say where an input lies in the surface's frame."""
        self.placements[artifact.sha256] = Transform(matrix=matrix)


def run_analysis(rpc: str, request: Message, workspace: Workspace) -> Any:
    """Call the RPC's handler, and add to its response the files that it wrote and their origin."""
    parameters = deepcopy(request)
    parameters.ClearField("filing")  # the same work gives the same files wherever it is filed
    response = registry.handler(rpc)(parameters, workspace)

    record: ResultRecord = response.record
    record.format_version = FORMAT_VERSION
    record.files.extend(describe(path) for path in sorted(workspace.outputs.iterdir()))
    if (frame := workspace.frame) and (frame.left_mm or frame.top_mm):
        record.transform.matrix[:] = 1, 0, frame.left_mm, 0, 1, frame.top_mm, 0, 0, 1
    provenance = record.provenance
    provenance.rpc, provenance.model, provenance.software_version = (
        rpc,
        workspace.model,
        __version__,
    )
    provenance.request.Pack(parameters, deterministic=True)
    for role, artifact in artifacts_in(parameters):
        provenance.inputs.add(
            role=role, artifact=artifact, transform=workspace.placements.get(artifact.sha256)
        )
    provenance.create_time.GetCurrentTime()
    return response
