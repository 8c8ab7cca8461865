"""ArtifactService. An upload is spooled to disk and checked before the bucket sees any of it."""

import asyncio
import hashlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from intonaco import names
from intonaco.artifacts import MOST_BYTES
from intonaco.errors import CorruptError
from intonaco.v1 import artifacts_pb2 as pb
from intonaco.v1.result_pb2 import Artifact
from intonaco_io.errors import InputError
from intonaco_mesh.guard import Context, hold_to
from intonaco_mesh.record import Record
from intonaco_mesh.serving import Behaviours


def artifact_behaviours(record: Record) -> Behaviours:
    async def upload(parts: AsyncIterator[pb.UploadArtifactRequest], context: Context) -> Artifact:
        parts = aiter(parts)
        first = await anext(parts, None)
        if first is None or not first.HasField("header"):
            raise InputError("an upload starts with its header")
        artifact = first.header.artifact
        artwork = hold_to(context, names.artwork_of(first.header.parent, "artwork"))
        names.check_sha256(artifact.sha256)
        if not 0 <= artifact.size_bytes <= MOST_BYTES:
            raise InputError(
                f"{artifact.file_name}: the limit for one file is {MOST_BYTES >> 30} GiB"
            )
        await record.get(artwork, artwork)

        digest = hashlib.sha256()
        with tempfile.NamedTemporaryFile(prefix="intonaco-") as spool:
            async for part in parts:
                if part.HasField("header") or spool.tell() + len(part.chunk) > artifact.size_bytes:
                    raise InputError(
                        f"{artifact.file_name}: more was sent than its header announced"
                    )
                digest.update(part.chunk)
                spool.write(part.chunk)
            if (digest.hexdigest(), spool.tell()) != (artifact.sha256, artifact.size_bytes):
                raise CorruptError(
                    f"{artifact.file_name}: what arrived does not match its SHA-256 and size"
                )
            spool.flush()
            await asyncio.to_thread(record.bucket.put_artifact, artwork, artifact, Path(spool.name))
        return artifact

    async def located(name: str, context: Context) -> tuple[str, str]:
        artwork = hold_to(context, names.artwork_of(name, "artifact"))
        await record.get(artwork, artwork)
        return artwork, name.rpartition("/")[2]

    async def download(
        request: pb.DownloadArtifactRequest, context: Context
    ) -> AsyncIterator[pb.DownloadArtifactResponse]:
        chunks = record.bucket.artifact_chunks(*await located(request.name, context))
        while chunk := await asyncio.to_thread(next, chunks, b""):
            yield pb.DownloadArtifactResponse(chunk=chunk)

    async def get(request: pb.GetArtifactRequest, context: Context) -> Artifact:
        artwork, sha256 = await located(request.name, context)
        size = await asyncio.to_thread(record.bucket.artifact_size, artwork, sha256)
        return Artifact(sha256=sha256, size_bytes=size)

    return {"UploadArtifact": upload, "DownloadArtifact": download, "GetArtifact": get}
