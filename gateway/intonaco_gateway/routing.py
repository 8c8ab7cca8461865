"""Every analysis RPC, routed by its contract alone: long ones to the queue, live ones through."""

from collections.abc import Callable
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from opentelemetry import propagate

from intonaco import registry
from intonaco.connection import ARTWORK_HEADER, CHANNEL_OPTIONS
from intonaco.errors import UnavailableError, error_for
from intonaco_mesh.guard import Context
from intonaco_mesh.record import Record
from intonaco_mesh.serving import Behaviours
from intonaco_mesh.settings import GatewaySettings
from intonaco_mesh.submission import submitter


def is_passed_through(method: MethodDescriptor) -> bool:
    return method.containing_service in registry.services().values() and not registry.is_long(
        method
    )


def analysis_behaviours(
    service: ServiceDescriptor, record: Record, settings: GatewaySettings
) -> Behaviours:
    name = registry.short_name(service)
    options = [*CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0)]
    channel = (
        grpc.aio.insecure_channel(settings.services[name], options)
        if name in settings.services
        else None
    )
    authorization = f"Bearer {settings.mesh_token.get_secret_value()}"

    def passing_through(method: MethodDescriptor) -> Callable[..., Any]:
        send: Any = channel and channel.unary_unary(f"/{service.full_name}/{method.name}")

        async def forward(request: bytes, context: Context) -> Any:
            if send is None:
                raise UnavailableError(f"this gateway has no address for {name}")
            headers = {
                key: value
                for key, value in context.invocation_metadata() or ()
                if key == ARTWORK_HEADER
            }
            headers["authorization"] = authorization
            propagate.inject(headers)
            try:
                return await send(
                    request, timeout=context.time_remaining(), metadata=tuple(headers.items())
                )
            except grpc.aio.AioRpcError as error:
                code = error.code().name
                if code in ("UNAVAILABLE", "UNAUTHENTICATED", "DEADLINE_EXCEEDED"):
                    raise UnavailableError(
                        f"{name} is not answering the gateway ({code})"
                    ) from error
                raise error_for(code, error.details() or code) from error

        return forward

    return {
        method.name: passing_through(method)
        if is_passed_through(method)
        else submitter(record, method.full_name)
        for method in service.methods
    }
