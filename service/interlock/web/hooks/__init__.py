"""The endpoint that `interlock-hook` calls."""

from contextlib import suppress
from time import perf_counter
from typing import Any

import structlog
from aiohttp import hdrs, web

from interlock.app.credentials import ANONYMOUS, Principal, Role
from interlock.app.service import Interlock
from interlock.hosts.interaction import is_loopback
from interlock.model import fields
from interlock.model.errors import InterlockError, Reason
from interlock.model.prompts import MAX_TIMEOUT
from interlock.present.quoting import quoted
from interlock.web import SERVICE
from interlock.web.hooks.dialects import DIALECTS
from interlock.web.hooks.events import read_event
from interlock.web.hooks.exchange import Exchange
from interlock_hook import CONTENT_TYPE

routes = web.RouteTableDef()
log = structlog.get_logger()

_HEADERS = {"Content-Type": CONTENT_TYPE, "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
_PASSING = (Reason.SHUTTING_DOWN, Reason.STORE_UNAVAILABLE)
_STATUS = {Reason.BAD_CREDENTIAL: 401, Reason.WRONG_ROLE: 403, Reason.INTERNAL: 500}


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

    status = 200
    try:
        principal = await _identify(service, request)
        agent = request.match_info["agent"]
        if agent not in DIALECTS:
            raise fields.invalid(f"unknown agent {quoted(agent)}; name one of {', '.join(DIALECTS)}")
        lines = await Exchange(
            service=service,
            principal=principal,
            agent=agent,
            event=read_event(agent, await request.read()),
            run_id=fields.required(
                "Interlock-Run", request.headers.get("Interlock-Run", ""), fields.MAX_NAME
            ),
            entry=fields.optional("--entry", request.headers.get("Interlock-Entry", ""), fields.MAX_NAME),
            wait=_seconds(request, "Interlock-Wait"),
            waited=_seconds(request, "Interlock-Waited") or 0,
            send=send,
        ).reply()
    except InterlockError as error:
        service.metrics.errors.labels("hook", error.reason.name).inc()
        status = 503 if error.reason in _PASSING else _STATUS.get(error.reason, 400)
        lines = [f"{'busy' if error.reason in _PASSING else 'fail'} {' '.join(str(error).split())}"]
    except (ConnectionError, web.HTTPException):
        raise
    except Exception:
        log.exception("hook failed")
        service.metrics.errors.labels("hook", Reason.INTERNAL.name).inc()
        status, lines = 500, ["fail the server failed; its log says why"]
    if not stream.prepared:
        latency.observe(perf_counter() - began)
        return web.Response(status=status, headers=_HEADERS, body=_encoded(lines))
    with suppress(ConnectionError):
        await send(lines)
    return stream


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


def _seconds(request: web.Request, header: str) -> float | None:
    if not (text := request.headers.get(header)):
        return None
    with suppress(ValueError):
        if 0 <= float(text) <= MAX_TIMEOUT:
            return float(text)
    raise fields.invalid(f"`--wait` takes a number of seconds, not {quoted(text)}")


def _encoded(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")
