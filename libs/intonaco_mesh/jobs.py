"""A job's life as commits: accepted once, and ended once, by whoever gets there first."""

import hashlib
from copy import deepcopy
from typing import Any

from google.protobuf import any_pb2
from google.rpc import error_details_pb2, status_pb2
from google.rpc.code_pb2 import Code
from opentelemetry import propagate

from intonaco import names, registry
from intonaco.errors import DOMAIN, AlreadyExistsError, IntonacoError, status_code_of
from intonaco.operations import progress_of
from intonaco.v1.catalogue_pb2 import Layer
from intonaco.v1.log_pb2 import Change, Job
from intonaco.v1.result_pb2 import JobProgress
from intonaco_mesh import changes
from intonaco_mesh.ledger import Resources


def status_of(error: IntonacoError) -> status_pb2.Status:
    info = any_pb2.Any()
    info.Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain=DOMAIN))
    # It travels in trailers, which have little room.
    message = str(error).encode()[:1500].decode(errors="ignore")
    return status_pb2.Status(
        code=Code.Value(status_code_of(error)), message=message, details=[info]
    )


def new_job(rpc: str, request: Any) -> Job:
    artwork = names.artwork_of(request.filing.surface, "surface")
    request_id = request.filing.request_id
    id = hashlib.sha256(request_id.encode()).hexdigest()[:20] if request_id else names.new_id()
    job = Job(name=f"{artwork}/operations/{id}", rpc=rpc)
    job.request.Pack(request, deterministic=True)
    propagate.inject(job.trace_context)
    progress = JobProgress(rpc=rpc, stage="queued")
    progress.create_time.GetCurrentTime()
    job.operation.name = job.name
    job.operation.metadata.Pack(progress)
    return job


def accept(resources: Resources, job: Job) -> list[Change]:
    request = registry.unpack(job.request)
    if job.name in resources:
        if registry.unpack(resources[job.name].request) != request:
            raise AlreadyExistsError("that request_id was used for a different request")
        return []
    artwork = names.artwork_of(job.name, "operation")
    changes.check_place(resources, artwork, request.filing.surface, request.filing.campaign)
    return [changes.created(job)]


def pending(resources: Resources, name: str) -> Job | None:
    job: Job | None = resources.get(name)
    return job if job and not job.operation.done else None


def succeed(resources: Resources, name: str, response: Any) -> list[Change]:
    if not (job := pending(resources, name)):
        return []
    filing = registry.unpack(job.request).filing
    layer = Layer(
        name=f"{names.artwork_of(name, 'operation')}/layers/{names.new_id()}",
        surface=filing.surface,
        campaign=filing.campaign,
    )
    filed = changes.layer_with_captures(resources, layer, response)
    ended = _ended(job, "done", 1)
    ended.operation.response.Pack(response)
    return [*filed, changes.updated(ended)]


def fail(resources: Resources, name: str, error: IntonacoError) -> list[Change]:
    if not (job := pending(resources, name)):
        return []
    ended = _ended(job, "cancelled" if error.reason == "CANCELLED" else "failed", 0)
    ended.operation.error.CopyFrom(status_of(error))
    return [changes.updated(ended)]


def _ended(job: Job, stage: str, done_fraction: float) -> Job:
    ended = deepcopy(job)
    progress = progress_of(job.operation)
    progress.stage, progress.done_fraction = stage, done_fraction
    progress.end_time.GetCurrentTime()
    ended.operation.metadata.Pack(progress)
    ended.operation.done = True
    return ended
