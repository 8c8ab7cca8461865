"""google.longrunning.Operations. The log says how a job stands; NATS adds how far it is."""

import asyncio
import json
from collections import OrderedDict
from contextlib import suppress
from copy import deepcopy
from typing import Any
from weakref import WeakValueDictionary

from google.longrunning import operations_proto_pb2 as pb
from google.protobuf.empty_pb2 import Empty
from nats.aio.msg import Msg

from intonaco import names
from intonaco.errors import CancelledError, InUseError
from intonaco.operations import progress_of
from intonaco.v1.log_pb2 import Change
from intonaco_gateway import paging
from intonaco_io.errors import InputError
from intonaco_mesh import changes, jobs
from intonaco_mesh.bus import EVENTS, PROGRESS
from intonaco_mesh.guard import Context, hold_to
from intonaco_mesh.ledger import Resources
from intonaco_mesh.record import Record
from intonaco_mesh.serving import Behaviours

_LONGEST_WAIT_S = 300
_JOBS_REMEMBERED = 10_000


class Operations:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._progress: OrderedDict[str, tuple[float, str]] = OrderedDict()
        self._news: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    async def listen(self) -> Behaviours:
        await self._record.bus.connection.subscribe(f"{EVENTS}.>", cb=self._on_event)
        await self._record.bus.connection.subscribe(f"{PROGRESS}.*", cb=self._on_progress)
        return {
            "GetOperation": self._get,
            "WaitOperation": self._wait,
            "CancelOperation": self._cancel,
            "DeleteOperation": self._delete,
            "ListOperations": self._list,
        }

    async def _on_event(self, message: Msg) -> None:
        artwork_id = message.subject.removeprefix(f"{EVENTS}.").partition(".")[0]
        if news := self._news.pop(f"artworks/{artwork_id}", None):
            news.set()

    async def _on_progress(self, message: Msg) -> None:
        name, done_fraction, stage = json.loads(message.data)
        self._progress[name] = done_fraction, stage
        if len(self._progress) > _JOBS_REMEMBERED:
            self._progress.popitem(last=False)

    def _with_progress(self, stored: pb.Operation) -> pb.Operation:
        if stored.done or stored.name not in self._progress:
            return stored
        operation = deepcopy(stored)
        progress = progress_of(operation)
        progress.done_fraction, progress.stage = self._progress[stored.name]
        operation.metadata.Pack(progress)
        return operation

    async def _get(self, request: Any, context: Context) -> pb.Operation:
        artwork = hold_to(context, names.artwork_of(request.name, "operation"))
        job = await self._record.get(artwork, request.name)
        return self._with_progress(job.operation)

    async def _wait(self, request: pb.WaitOperationRequest, context: Context) -> pb.Operation:
        artwork, clock = (
            names.artwork_of(request.name, "operation"),
            asyncio.get_running_loop().time,
        )
        asked_s = (
            request.timeout.ToMilliseconds() / 1000
            if request.HasField("timeout")
            else _LONGEST_WAIT_S
        )
        until = clock() + min(asked_s, _LONGEST_WAIT_S, 0.9 * (context.time_remaining() or 1e9))
        while True:
            news = self._news.setdefault(artwork, asyncio.Event())
            operation = await self._get(request, context)
            if operation.done or clock() >= until:
                return operation
            with suppress(TimeoutError):  # look again each second, in case NATS is away
                await asyncio.wait_for(news.wait(), min(until - clock(), 1))

    async def _cancel(self, request: pb.CancelOperationRequest, context: Context) -> Empty:
        def decide(resources: Resources) -> list[Change]:
            changes.existing(resources, request.name)
            return jobs.fail(resources, request.name, CancelledError("the job was cancelled"))

        await self._record.commit(
            hold_to(context, names.artwork_of(request.name, "operation")), decide
        )
        return Empty()

    async def _delete(self, request: pb.DeleteOperationRequest, context: Context) -> Empty:
        def decide(resources: Resources) -> list[Change]:
            if not changes.existing(resources, request.name).operation.done:
                raise InUseError(f"{request.name} has not ended; cancel it first")
            return [changes.deleted(request.name)]

        await self._record.commit(
            hold_to(context, names.artwork_of(request.name, "operation")), decide
        )
        return Empty()

    async def _list(
        self, request: pb.ListOperationsRequest, context: Context
    ) -> pb.ListOperationsResponse:
        artwork = hold_to(context, names.artwork_of(request.name, "artwork"))
        if request.filter:
            raise InputError("operations cannot be filtered")
        found = await paging.following(self._record, artwork, "operation", request.page_token)
        page, token = paging.take_page(
            (self._with_progress(job.operation) for job in found), request.page_size
        )
        return pb.ListOperationsResponse(operations=page, next_page_token=token)
