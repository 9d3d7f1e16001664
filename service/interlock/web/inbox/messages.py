"""Reading the page's requests, and writing the replies."""

from typing import TypeVar

import msgspec
from aiohttp import web

from interlock.model import fields
from interlock.present.quoting import quoted

T = TypeVar("T")

_MOST_BODY_BYTES = 256 * 1024


class Named(msgspec.Struct):
    """A request about one prompt, session, departure or snapshot."""

    id: str


def key_of(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


async def body_of(request: web.Request, kind: type[T]) -> T:
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType
    try:
        return msgspec.json.decode(await request.clone(client_max_size=_MOST_BODY_BYTES).read(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise fields.invalid(f"the request is malformed: {quoted(str(error))}") from None


def query_of(request: web.Request, kind: type[T]) -> T:
    """An empty value counts as unset."""
    given = {name: value for name, value in request.query.items() if value}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        name = str(error).rpartition("$.")[2].rstrip("`")
        if name not in given:
            raise fields.invalid(f"the address is incomplete: {quoted(str(error))}") from None
        raise fields.invalid(f"the filter {quoted(name)} cannot be {quoted(given[name])}; clear it") from None


def reply(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")
