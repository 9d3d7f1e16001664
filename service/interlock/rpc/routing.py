"""Bind a class's methods to a gRPC service. It does an interceptor's work at a fraction of the cost."""

import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message

from interlock.app.credentials import Credentials, Principal, Role
from interlock.policy import fields
from interlock.rpc.errors import abort

Context = grpc.aio.ServicerContext[Any, Any]
Reply = Message | bytes
"""Bytes are a message that was serialized ahead of time."""


def add_service(
    server: grpc.aio.Server,
    service: ServiceDescriptor,
    handlers: object,
    credentials: Credentials,
    role: Role,
    *,
    client_certificates: bool,
) -> None:
    """`handlers` has a method `(caller, request)` for each RPC, named in snake case."""

    def identify(context: Context) -> Awaitable[Principal]:
        authorization = None
        for key, value in context.invocation_metadata() or ():
            if key == "authorization":
                authorization = str(value)
        return credentials.verify(
            role, authorization, _certificate_name(context) if client_certificates else ""
        )

    routes = {
        method.name: _route(
            method, getattr(handlers, re.sub("(?<=.)(?=[A-Z])", "_", method.name).lower()), identify
        )
        for method in service.methods
    }
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, routes)])


def _route(
    method: MethodDescriptor,
    handler: Callable[[Principal, Any], Any],
    identify: Callable[[Context], Awaitable[Principal]],
) -> "grpc.RpcMethodHandler[Any, Any]":
    request_type = message_factory.GetMessageClass(method.input_type)

    def parse(data: bytes) -> Message:
        try:
            return request_type.FromString(data)
        except DecodeError:
            raise fields.invalid(f"the request is not a valid {method.input_type.name}") from None

    async def unary(data: bytes, context: Context) -> bytes:
        try:
            reply: Reply = await handler(await identify(context), parse(data))
        except Exception as error:
            await abort(context, method.name, error)
        return reply if isinstance(reply, bytes) else reply.SerializeToString()

    async def stream(data: bytes, context: Context) -> None:
        replies: AsyncGenerator[Reply] | None = None
        try:
            replies = handler(await identify(context), parse(data))
            async for reply in replies:
                reply = reply if isinstance(reply, bytes) else reply.SerializeToString()
                await context.write(reply)
        except (grpc.aio.BaseError, grpc.RpcError):
            pass  # the client has gone
        except Exception as error:
            await abort(context, method.name, error)
        finally:
            if replies is not None:
                await replies.aclose()

    if method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(stream)
    return grpc.unary_unary_rpc_method_handler(unary)


def _certificate_name(context: Context) -> str:
    """The common name or, failing that, the first alternative name, or else the whole subject."""
    peer = context.auth_context()
    names = (
        name
        for key in ("common_name", "subject_alternative_name", "subject")
        for name in peer.get(f"x509_{key}", ())
    )
    return next(filter(None, names), b"(unnamed)").decode(errors="replace")
