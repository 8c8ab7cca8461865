"""Long analyses on a server: start, watch, wait for and cancel them."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from google.longrunning import operations_proto_pb2 as pb
from google.protobuf.message import Message
from google.rpc.code_pb2 import Code

from intonaco import names, registry
from intonaco.connection import Connection
from intonaco.errors import error_for
from intonaco.v1.result_pb2 import JobProgress
from intonaco.workspace import Progress


def progress_of(operation: pb.Operation) -> JobProgress:
    return JobProgress.FromString(operation.metadata.value)


class Operations:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def start(self, rpc: str, request: Any) -> pb.Operation:
        """Queue a job whose inputs are uploaded. It runs on whether or not anybody waits."""
        sent = deepcopy(request)
        sent.filing.request_id = request.filing.request_id or names.new_id()
        artwork = names.artwork_of(sent.filing.surface, "surface")
        started: pb.Operation = self._connection.patiently(
            lambda: self._connection.call(rpc, sent, artwork)
        )
        return started

    def get(self, name: str) -> pb.Operation:
        found: pb.Operation = self._call("Get", pb.GetOperationRequest(name=name), name)
        return found

    def list(self, artwork: str) -> Iterator[pb.Operation]:
        request = pb.ListOperationsRequest(name=names.artwork_of(artwork, "artwork"))
        while True:
            page = self._connection.call(
                "google.longrunning.Operations.ListOperations", request, artwork
            )
            yield from page.operations
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def cancel(self, name: str) -> None:
        self._call("Cancel", pb.CancelOperationRequest(name=name), name)

    def wait(self, name: str, on_progress: Progress | None = None) -> Any:
        """The job's response, or its error raised."""
        request = pb.WaitOperationRequest(name=name)
        request.timeout.FromMilliseconds(250 if on_progress else 10_000)
        while not (operation := self._call("Wait", request, name)).done:
            if on_progress:
                progress = progress_of(operation)
                on_progress(progress.done_fraction, progress.stage)
        if operation.HasField("error"):
            raise error_for(Code.Name(operation.error.code), operation.error.message)
        return registry.unpack(operation.response)

    def _call(self, verb: str, request: Message, name: str) -> Any:
        rpc, artwork = (
            f"google.longrunning.Operations.{verb}Operation",
            names.artwork_of(name, "operation"),
        )
        return self._connection.patiently(lambda: self._connection.call(rpc, request, artwork))
