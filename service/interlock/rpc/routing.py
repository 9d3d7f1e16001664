"""Bind a class's methods to a gRPC service. It does an interceptor's work at a fraction of the cost."""

import asyncio
import re
from collections.abc import Awaitable, Callable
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
Send = Callable[[Reply], Awaitable[None]]
"""Sends a message of a stream, ahead of its last one."""
Handler = Callable[[bytes, Context], Awaitable[bytes]]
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
    """`handlers` has a method `(caller, request)` for each RPC, named in snake case, that returns its reply.

    The method for a stream is also given a `Send`, and returns the stream's last message.
    """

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
        if wrap:
            handler = wrap(f"{descriptor.full_name}/{method.name}", handler)
        # A stream is registered as unary too, which looks the same on the wire. gRPC then sends its last
        # message and its status in one step, and most streams have no other message.
        routes[method.name] = grpc.unary_unary_rpc_method_handler(handler)
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(descriptor.full_name, routes)])


def _route(
    method: MethodDescriptor,
    handler: Callable[..., Awaitable[Reply]],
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
            reply = await handler(await identify(context), parse(data))
        except Exception as error:
            await abort(context, metrics, method.name, error)
        observe(perf_counter() - began)
        return _serialized(reply)

    async def stream(data: bytes, context: Context) -> bytes:
        sender = _Sender(context, observe)
        try:
            reply = await handler(await identify(context), parse(data), sender.send)
        except (grpc.aio.BaseError, grpc.RpcError):
            raise asyncio.CancelledError from None  # The client has gone.
        except Exception as error:
            await abort(context, metrics, method.name, error)
        sender.note_message()
        return _serialized(reply)

    return stream if method.server_streaming else unary


class _Sender:
    """Writes to one stream, and reports how long its first message took."""

    __slots__ = ("_began", "_context", "_observe")

    def __init__(self, context: Context, observe: Callable[[float], None]) -> None:
        self._context = context
        self._observe = observe
        self._began: float | None = perf_counter()

    def send(self, reply: Reply) -> Awaitable[None]:
        self.note_message()
        return self._context.write(_serialized(reply))

    def note_message(self) -> None:
        if self._began is not None:
            self._observe(perf_counter() - self._began)
            self._began = None


def _serialized(reply: Reply) -> bytes:
    return reply if isinstance(reply, bytes) else reply.SerializeToString()


def _certificate_name(context: Context) -> str:
    """The common name or, failing that, the first alternative name, or else the whole subject."""
    peer = context.auth_context()
    names = (
        name
        for key in ("common_name", "subject_alternative_name", "subject")
        for name in peer.get(f"x509_{key}", ())
    )
    return next(filter(None, names), b"(unnamed)").decode(errors="replace")
