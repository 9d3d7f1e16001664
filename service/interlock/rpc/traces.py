"""OpenTelemetry spans for calls. A span names the method and the outcome, and holds no caller's text."""

from collections.abc import Iterator
from contextlib import contextmanager

from grpc import StatusCode
from opentelemetry import propagate, trace
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from interlock.rpc.routing import Context, Handler, Wrap

_EXPORT_TIMEOUT_SECONDS = 2
_SERVER_FAULTS = (
    StatusCode.UNKNOWN,
    StatusCode.DEADLINE_EXCEEDED,
    StatusCode.UNIMPLEMENTED,
    StatusCode.INTERNAL,
    StatusCode.UNAVAILABLE,
    StatusCode.DATA_LOSS,
)
"""The codes that OpenTelemetry's conventions count as a server's errors. Any other is a mere refusal."""


@contextmanager
def exporting_to(url: str) -> Iterator[Wrap]:
    """Gives a wrapper for handlers. The last spans are sent on the way out."""
    resource = Resource.create({"service.name": "interlock"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=_EXPORT_TIMEOUT_SECONDS)))
    tracer = provider.get_tracer("interlock")

    def wrap(method: str, handler: Handler) -> Handler:
        attributes = {"rpc.system.name": "grpc", "rpc.method": method}

        async def traced(data: bytes, context: Context) -> bytes:
            parent = propagate.extract(dict(tuple(context.invocation_metadata() or ())))
            span = tracer.start_span(method, parent, trace.SpanKind.SERVER, attributes)
            code = StatusCode.CANCELLED
            try:
                reply = await handler(data, context)
                code = StatusCode.OK
                return reply
            except Exception:
                code = context.code() or StatusCode.UNKNOWN
                raise
            finally:
                span.set_attribute("rpc.status_code", code.name)
                if code in _SERVER_FAULTS:
                    span.set_status(trace.StatusCode.ERROR)
                    span.set_attribute("error.type", code.name)
                span.end()

        return traced

    try:
        yield wrap
    finally:
        provider.shutdown()
