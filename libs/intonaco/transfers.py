"""Files to and from the gateway, in chunks, checked by SHA-256."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from intonaco import names
from intonaco.artifacts import CHUNK_BYTES, describe
from intonaco.connection import Connection
from intonaco.errors import CorruptError, NotFoundError
from intonaco.v1 import artifacts_pb2 as pb
from intonaco.v1.artifacts_pb2_grpc import ArtifactServiceStub
from intonaco.v1.result_pb2 import Artifact


class Transfers:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        stub: Any = ArtifactServiceStub
        self._stub = stub(connection.channel)

    def exists(self, artwork: str, sha256: str) -> bool:
        request = pb.GetArtifactRequest(name=f"{artwork}/artifacts/{sha256}")
        try:
            self._connection.patiently(
                lambda: self._connection.call(
                    "intonaco.v1.ArtifactService.GetArtifact", request, artwork
                )
            )
        except NotFoundError:
            return False
        return True

    def upload(self, artwork: str, path: Path, described: Artifact | None = None) -> Artifact:
        """Store a file under an artwork, unless it is there already."""
        artifact = described or describe(path)

        def parts() -> Iterator[pb.UploadArtifactRequest]:
            yield pb.UploadArtifactRequest(
                header=pb.UploadHeader(parent=artwork, artifact=artifact)
            )
            with path.open("rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    yield pb.UploadArtifactRequest(chunk=chunk)

        def send() -> None:
            with self._connection.explained():
                self._stub.UploadArtifact(parts(), metadata=self._connection.metadata(artwork))

        if not self.exists(names.artwork_of(artwork, "artwork"), artifact.sha256):
            self._connection.patiently(send)
        return artifact

    def download(self, artwork: str, artifact: Artifact, target: Path) -> None:
        """Write a new file. It appears only when it is whole and right."""
        if target.exists():
            raise FileExistsError(17, "already exists", str(target))
        request = pb.DownloadArtifactRequest(name=f"{artwork}/artifacts/{artifact.sha256}")
        metadata = self._connection.metadata(names.artwork_of(artwork, "artwork"))
        partial = target.with_name(f".partial-{names.new_id()}")

        def receive() -> str:
            digest = hashlib.sha256()
            with self._connection.explained(), partial.open("wb") as file:
                for part in self._stub.DownloadArtifact(request, metadata=metadata):
                    digest.update(part.chunk)
                    file.write(part.chunk)
            return digest.hexdigest()

        try:
            if self._connection.patiently(receive) != artifact.sha256:
                raise CorruptError(f"{artifact.file_name}: arrived damaged")
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
