"""The inbox's JSON calls."""

from collections import Counter
from collections.abc import Awaitable, Callable
from datetime import date
from typing import TypeVar

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from interlock.app.credentials import Principal
from interlock.app.log import LogFilter
from interlock.app.service import Interlock
from interlock.app.sign_ins import SignIns
from interlock.model import fields
from interlock.model.decisions import DecisionKind
from interlock.model.gates import Tier
from interlock.present.quoting import quoted
from interlock.web.inbox import views

T = TypeVar("T")
Call = Callable[[Principal, web.Request], Awaitable[object]]

_MOST_BODY_BYTES = 256 * 1024
_HISTORY_PAGE = 50
_FOLLOW_UPS = (DecisionKind.REVOCATION, DecisionKind.CLOSURE)
"""These are about an earlier stop, so they are not counted as another."""


class _SignIn(msgspec.Struct):
    code: str = ""
    token: str = ""


class _Subject(msgspec.Struct):
    id: str


class _Answer(_Subject):
    choice: str
    comment: str = ""


class _Query(msgspec.Struct, rename={"first": "from", "last": "to"}):
    session: str = ""
    gate: str = ""
    tier: Tier | None = None
    first: date | None = None
    last: date | None = None
    page: str = ""

    @property
    def filter(self) -> LogFilter:
        return LogFilter(
            session_id=self.session,
            gate=self.gate,
            tier=self.tier,
            since=_midnight(self.first) if self.first else None,
            until=_midnight(self.last, days_later=1) if self.last else None,
        )


class Api:
    def __init__(self, service: Interlock, sign_ins: SignIns) -> None:
        self._service = service
        self._sign_ins = sign_ins

    def signed_in(self, call: Call) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            return _json(await call(await self._sign_ins.reviewer(_key(request)), request))

        return handle

    async def sign_in(self, request: web.Request) -> web.Response:
        body, sign_ins = await _body(request, _SignIn), self._sign_ins
        key = await (sign_ins.with_link(body.code) if body.code else sign_ins.with_token(body.token))
        return _json({"key": key})

    async def sign_out(self, _: Principal, request: web.Request) -> None:
        await self._sign_ins.sign_out(_key(request))

    async def prompt(self, _: Principal, request: web.Request) -> views.View:
        return views.prompt(await self._service.prompts.get(request.query.get("id", "")))

    async def answer(self, reviewer: Principal, request: web.Request) -> views.View:
        body = await _body(request, _Answer)
        return views.prompt(await self._service.prompts.answer(reviewer, body.id, body.choice, body.comment))

    async def close_departure(self, reviewer: Principal, request: web.Request) -> None:
        await self._service.departures.close(reviewer, (await _body(request, _Subject)).id)

    async def revoke_approval(self, reviewer: Principal, request: web.Request) -> None:
        await self._service.prompts.revoke_approval(reviewer, (await _body(request, _Subject)).id)

    async def history(self, _: Principal, request: web.Request) -> views.View:
        query = _query(request)
        page = await self._service.log.page(query.filter, _HISTORY_PAGE, query.page, newest_first=True)
        return {"entries": list(map(views.decision, page.decisions)), "next": page.next_page_token}

    async def stops(self, _: Principal, request: web.Request) -> views.View:
        totals = Counter[tuple[date, str]]()
        for count in await self._service.log.daily_counts(_query(request).filter):
            if count.kind not in _FOLLOW_UPS:
                totals[count.day, count.gate] += count.entries
        stops = [{"day": day, "gate": gate, "count": total} for (day, gate), total in totals.items()]
        return {"stops": stops, "gates": sorted(self._service.policy.gates)}

    async def sessions(self, _: Principal, request: web.Request) -> views.View:
        query = _query(request)
        found, token = await self._service.sessions.page(query.session, page_token=query.page)
        return {"sessions": list(map(views.session, found)), "next": token}


def _key(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def _json(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")


async def _body(request: web.Request, kind: type[T]) -> T:
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType
    try:
        return msgspec.json.decode(await request.clone(client_max_size=_MOST_BODY_BYTES).read(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise fields.invalid(f"the request is malformed: {quoted(str(error))}") from None


def _query(request: web.Request) -> _Query:
    try:
        return msgspec.convert({name: value for name, value in request.query.items() if value}, _Query)
    except msgspec.ValidationError as error:
        name = str(error).rpartition("$.")[2].rstrip("`")
        value = quoted(request.query.get(name, ""))
        raise fields.invalid(f"the filter {quoted(name)} cannot be {value}; clear it") from None


def _midnight(day: date, days_later: int = 0) -> float:
    return ((day - date(1970, 1, 1)).days + days_later) * 86_400
