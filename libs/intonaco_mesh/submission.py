"""Accepting a long analysis: check its inputs, commit the job, and answer with its Operation."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

from intonaco import names
from intonaco.artifacts import artifacts_in
from intonaco.v1.result_pb2 import Artifact
from intonaco_io.errors import InputError
from intonaco_mesh import jobs
from intonaco_mesh.guard import Context, hold_to
from intonaco_mesh.record import Record

_MOST_REQUEST_BYTES = 1 << 20  # it is stored in the log, and again in the result's provenance


async def check_uploaded(record: Record, artwork: str, artifacts: Iterable[Artifact]) -> None:
    def check() -> None:
        for artifact in artifacts:
            size = record.bucket.artifact_size(artwork, names.check_sha256(artifact.sha256))
            if not 0 < len(artifact.file_name) <= 255 or size != artifact.size_bytes:
                raise InputError(
                    f"the artifact {artifact.sha256} needs its file_name, and size_bytes of {size}"
                )

    await asyncio.to_thread(check)


def submitter(record: Record, rpc: str) -> Callable[..., Any]:
    async def submit(request: Any, context: Context) -> object:
        artwork = hold_to(context, names.artwork_of(request.filing.surface, "surface"))
        if request.ByteSize() > _MOST_REQUEST_BYTES:
            raise InputError(f"the request is larger than {_MOST_REQUEST_BYTES >> 20} MiB")
        await check_uploaded(record, artwork, (artifact for _, artifact in artifacts_in(request)))
        job = jobs.new_job(rpc, request)
        if await record.commit(artwork, lambda resources: jobs.accept(resources, job)):
            return job.operation
        return (await record.get(artwork, job.name)).operation

    return submit
