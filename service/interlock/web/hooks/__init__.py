"""The endpoint that `interlock-hook` calls."""

import os
from contextlib import suppress
from http import HTTPStatus
from time import perf_counter
from typing import Any

from aiohttp import hdrs, web

from interlock import agents
from interlock.agents.events import Variables, json_object
from interlock.app.credentials import ANONYMOUS, Principal, Role
from interlock.app.service import Interlock
from interlock.hosts.interaction import is_loopback
from interlock.model import fields
from interlock.model.errors import InterlockError, Reason
from interlock.model.prompts import MAX_TIMEOUT
from interlock.present.quoting import quoted
from interlock.web import SERVICE
from interlock.web.errors import as_refusal, is_temporary, status_of
from interlock.web.hooks.exchange import Exchange, HookRun, Send
from interlock.web.hooks.hook_disk import HookDisk
from interlock_hook import CONTENT_TYPE, MAX_EVENT_BYTES, PROTOCOL_HEADER

routes = web.RouteTableDef()

_HEADERS = {
    "Content-Type": CONTENT_TYPE,
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
    **dict([PROTOCOL_HEADER]),
}
_MAX_BODY_BYTES = 2 * MAX_EVENT_BYTES
"""An event, and the hook's report on the disk."""


@routes.post("/hook/{agent}")
async def _hook(request: web.Request) -> web.StreamResponse:
    # A page can neither hide its origin nor send this type without a preflight, which nothing here grants.
    if hdrs.ORIGIN in request.headers or request.content_type != CONTENT_TYPE:
        raise web.HTTPForbidden(text="this address is for `interlock-hook`\n")
    service, stream, began = request.app[SERVICE], web.StreamResponse(headers=_HEADERS), perf_counter()
    latency = service.metrics.calls.labels("hook")

    async def send(lines: list[str]) -> None:
        if not stream.prepared:
            latency.observe(perf_counter() - began)
            await stream.prepare(request)
        await stream.write(_encoded(lines))

    status = HTTPStatus.OK
    try:
        exchange = await _exchange(service, request, send)
        lines = await exchange.reply()
    except (ConnectionError, web.HTTPException):
        raise
    except Exception as error:
        refusal = as_refusal(error, request.path)
        service.metrics.errors.labels("hook", refusal.reason.name).inc()
        status, word = status_of(refusal), "busy" if is_temporary(refusal) else "fail"
        lines = [f"{word} {' '.join(str(refusal).split())}"]
    if not stream.prepared:
        latency.observe(perf_counter() - began)
        return web.Response(status=status, headers=_HEADERS, body=_encoded(lines))
    with suppress(ConnectionError):
        await send(lines)
    return stream


async def _exchange(service: Interlock, request: web.Request, send: Send) -> Exchange:
    principal = await _identify(service, request)
    name, headers = request.match_info["agent"], request.headers
    if name not in agents.NAMES:
        raise fields.invalid(f"unknown agent {quoted(name)}; name one of {', '.join(agents.NAMES)}")
    body = await request.clone(client_max_size=_MAX_BODY_BYTES).read()
    # A hook that can work on the disk says how long its report is, which comes before the event.
    report_length = headers.get("Interlock-Disk", "")
    disk = None
    if report_length.isascii() and report_length.isdecimal():
        disk, body = HookDisk(body[: int(report_length)]), body[int(report_length) :]
    payload = json_object(body, "the event")
    sender = agents.sender_of(payload, agents.named(name))
    wait = _seconds(request, "Interlock-Wait")
    run = HookRun(
        id=fields.required("Interlock-Run", headers.get("Interlock-Run", ""), fields.MAX_NAME),
        owner=name,
        entry=fields.optional("--entry", headers.get("Interlock-Entry", ""), fields.MAX_NAME),
        seconds_left=(sender.default_wait if wait is None else wait)
        - (_seconds(request, "Interlock-Waited") or 0),
        disk=disk,
        send=send,
    )
    return Exchange(service, principal, run, sender, sender.read_event(payload, _variables(request)))


async def _identify(service: Interlock, request: web.Request) -> Principal:
    name = _certificate_name(request.get_extra_info("peercert"))
    principal = await service.credentials.verify(Role.AGENT, request.headers.get(hdrs.AUTHORIZATION), name)
    if principal is ANONYMOUS and not is_loopback(request.url.host or ""):
        message = "with no agent token, the server answers only to a loopback name such as 127.0.0.1"
        raise InterlockError(Reason.BAD_CREDENTIAL, message)
    return principal


def _certificate_name(certificate: dict[str, Any] | None) -> str:
    """As gRPC names it, so that both ports see one owner of a session."""
    if not certificate:
        return ""
    subject = [pair for part in certificate.get("subject", ()) for pair in part]
    common = [value for key, value in subject if key == "commonName"]
    alternative = [value for _, value in certificate.get("subjectAltName", ()) if isinstance(value, str)]
    return next(filter(None, common + alternative), ",".join(map("=".join, subject)) or "(unnamed)")


def _variables(request: web.Request) -> Variables:
    """Each header is `NAME=VALUE` in hexadecimal, since a path may hold any byte."""
    variables = {}
    for encoded in request.headers.getall("Interlock-Variable", ()):
        try:
            name, _, value = os.fsdecode(bytes.fromhex(encoded)).partition("=")
        except ValueError:
            raise fields.invalid("`Interlock-Variable` is not hexadecimal") from None
        variables[name] = value
    return variables


def _seconds(request: web.Request, header: str) -> float | None:
    if not (text := request.headers.get(header)):
        return None
    with suppress(ValueError):
        if 0 <= float(text) <= MAX_TIMEOUT:
            return float(text)
    raise fields.invalid(f"`--wait` takes a number of seconds, not {quoted(text)}")


def _encoded(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")
