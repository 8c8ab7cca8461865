"""Logs as JSON lines, and OpenTelemetry traces. Nothing is sent unless an endpoint is set."""

import logging
import sys

import structlog
from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from structlog.typing import EventDict

from intonaco.version import __version__
from intonaco_mesh.settings import MeshSettings

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()
tracer = trace.get_tracer("intonaco", __version__)


def start_telemetry(service: str, settings: MeshSettings) -> None:
    provider = TracerProvider(
        resource=Resource.create({"service.name": service, "service.version": __version__})
    )
    if settings.otlp_endpoint:
        from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter

        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(settings.otlp_endpoint)))
    trace.set_tracer_provider(provider)

    def add_context(_logger: object, _method: str, event: EventDict) -> EventDict:
        event["service"] = service
        if (span := trace.get_current_span().get_span_context()).is_valid:
            event["trace_id"] = trace.format_trace_id(span.trace_id)
        return event

    shared: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        add_context,
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        [*shared, structlog.processors.JSONRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(settings.log_level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    libraries = logging.StreamHandler()
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            structlog.processors.JSONRenderer(), foreign_pre_chain=shared
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[libraries])
