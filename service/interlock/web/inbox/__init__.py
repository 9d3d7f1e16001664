"""The review inbox: static files, and the JSON calls that they make."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler

from interlock.app.service import Interlock
from interlock.app.sign_ins import SignIns
from interlock.web.inbox.access import Access
from interlock.web.inbox.actions import Actions
from interlock.web.inbox.feed import Feed
from interlock.web.inbox.origin_check import OriginCheck
from interlock.web.inbox.records import Records
from interlock.web.inbox.snapshots import SnapshotCalls

if TYPE_CHECKING:
    from interlock.web.inbox.sign_on import SignOn

_STATIC = Path(__file__).parent.with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def routes(service: Interlock, urls: Collection[str], sign_on: "SignOn | None") -> list[web.RouteDef]:
    """`urls` are where browsers may reach the inbox, besides `localhost` and IP addresses."""
    sign_ins = SignIns(service.store, service.credentials)
    access, actions = Access(sign_ins, sign_on), Actions(service)
    records, snapshots = Records(service), SnapshotCalls(service)
    for_anyone = (
        ("GET", "/", _file(_STATIC / "index.html")),
        *(("GET", f"/static/{f.name}", _file(f)) for f in _STATIC.iterdir() if f.suffix in _TYPES),
        ("GET", "/api/ways-in", access.ways_in),
        ("POST", "/api/sign-on", access.begin_sign_on),
        ("POST", "/api/sign-in", access.sign_in),
        ("GET", "/api/feed", Feed(service, sign_ins).serve),  # It asks for the key itself.
    )
    for_the_signed_in = (
        ("POST", "/api/sign-out", access.sign_out),
        ("GET", "/api/prompt", actions.prompt),
        ("POST", "/api/answer", actions.answer),
        ("POST", "/api/close-departure", actions.close_departure),
        ("POST", "/api/revoke-approval", actions.revoke_approval),
        ("GET", "/api/filters", records.filters),
        ("GET", "/api/history", records.history),
        ("GET", "/api/counts", records.counts),
        ("GET", "/api/sessions", records.sessions),
        ("GET", "/api/session", records.session),
        ("GET", "/api/standing", records.standing),
        ("GET", "/api/snapshots", snapshots.page),
        ("GET", "/api/undo-plan", snapshots.plan),
        ("POST", "/api/undo", snapshots.undo),
    )
    table = (
        *for_anyone,
        *((method, path, access.signed_in(call)) for method, path, call in for_the_signed_in),
    )
    check = OriginCheck(urls)
    return [web.route(method, path, check.around(handler)) for method, path, handler in table]


def _file(file: Path) -> Handler:
    body, content_type = file.read_bytes(), _TYPES[file.suffix]

    async def send(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8")

    return send
