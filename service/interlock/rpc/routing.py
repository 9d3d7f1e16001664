"""Bind a class's methods to a gRPC service. It does an interceptor's work at a fraction of the cost."""

import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from time import perf_counter
from typing import Any

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message

from interlock.app.credentials import Principal, Role
from interlock.app.metrics import Metrics
from interlock.app.service import Interlock
from interlock.model import fields
from interlock.rpc.errors import abort

Context = grpc.aio.ServicerContext[Any, Any]
Reply = Message | bytes
"""Bytes are a message that was serialized ahead of time."""
Replies = AsyncGenerator[Reply] | bytes
"""What a streaming call sends. Bytes are its only message."""
Handler = Callable[[bytes, Context], Awaitable[bytes | None]]
Wrap = Callable[[str, Handler], Handler]
"""Adds to the handler of the method with that full name."""


def add_service(
    server: grpc.aio.Server,
    descriptor: ServiceDescriptor,
    handlers: object,
    service: Interlock,
    role: Role,
    *,
    client_certificates: bool,
    wrap: Wrap | None,
) -> None:
    """`handlers` has a method `(caller, request)` for each RPC, named in snake case."""

    def identify(context: Context) -> Awaitable[Principal]:
        authorization = None
        for key, value in context.invocation_metadata() or ():
            if key == "authorization":
                authorization = str(value)
        return service.credentials.verify(
            role, authorization, _certificate_name(context) if client_certificates else ""
        )

    routes: dict[str, grpc.RpcMethodHandler[Any, Any]] = {}
    for method in descriptor.methods:
        name = re.sub("(?<=.)(?=[A-Z])", "_", method.name).lower()
        handler = _route(method, getattr(handlers, name), identify, service.metrics)
        kind = (
            grpc.unary_stream_rpc_method_handler
            if method.server_streaming
            else grpc.unary_unary_rpc_method_handler
        )
        routes[method.name] = kind(
            wrap(f"{descriptor.full_name}/{method.name}", handler) if wrap else handler
        )
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(descriptor.full_name, routes)])


def _route(
    method: MethodDescriptor,
    handler: Callable[[Principal, Any], Any],
    identify: Callable[[Context], Awaitable[Principal]],
    metrics: Metrics,
) -> Handler:
    request_type = message_factory.GetMessageClass(method.input_type)
    observe = metrics.calls.labels(method.name).observe

    def parse(data: bytes) -> Message:
        try:
            return request_type.FromString(data)
        except DecodeError:
            raise fields.invalid(f"the request is not a valid {method.input_type.name}") from None

    async def unary(data: bytes, context: Context) -> bytes:
        began = perf_counter()
        try:
            reply: Reply = await handler(await identify(context), parse(data))
        except Exception as error:
            await abort(context, metrics, method.name, error)
        observe(perf_counter() - began)
        return reply if isinstance(reply, bytes) else reply.SerializeToString()

    async def stream(data: bytes, context: Context) -> None:
        began = perf_counter()
        try:
            replies: Replies = handler(await identify(context), parse(data))
            if isinstance(replies, bytes):
                observe(perf_counter() - began)
                await context.write(replies)
            else:
                await _write_all(context, replies, lambda: observe(perf_counter() - began))
        except (grpc.aio.BaseError, grpc.RpcError):
            pass  # The client has gone.
        except Exception as error:
            await abort(context, metrics, method.name, error)

    return stream if method.server_streaming else unary


async def _write_all(context: Context, replies: AsyncGenerator[Reply], on_first: Callable[[], None]) -> None:
    is_first = True
    try:
        async for reply in replies:
            if is_first:
                on_first()
                is_first = False
            await context.write(reply if isinstance(reply, bytes) else reply.SerializeToString())
    finally:
        await replies.aclose()


def _certificate_name(context: Context) -> str:
    """The common name or, failing that, the first alternative name, or else the whole subject."""
    peer = context.auth_context()
    names = (
        name
        for key in ("common_name", "subject_alternative_name", "subject")
        for name in peer.get(f"x509_{key}", ())
    )
    return next(filter(None, names), b"(unnamed)").decode(errors="replace")
