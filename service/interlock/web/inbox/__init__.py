"""The review inbox: static files, and the JSON calls that they make."""

from collections.abc import Collection
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from interlock.app.service import Interlock
from interlock.app.sign_ins import SignIns
from interlock.web.inbox.api import Api
from interlock.web.inbox.doorkeeper import Doorkeeper
from interlock.web.inbox.feed import Feed

_STATIC = Path(__file__).parent.with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def routes(service: Interlock, sign_ins: SignIns, urls: Collection[str]) -> list[web.RouteDef]:
    """`urls` are where browsers may reach the inbox, besides `localhost` and IP addresses."""
    api, keeper = Api(service, sign_ins), Doorkeeper(urls)
    reviewers = (
        ("POST", "sign-out", api.sign_out),
        ("GET", "prompt", api.prompt),
        ("POST", "answer", api.answer),
        ("GET", "history", api.history),
        ("GET", "stops", api.stops),
        ("GET", "sessions", api.sessions),
        ("POST", "close-departure", api.close_departure),
        ("POST", "revoke-approval", api.revoke_approval),
    )
    table = (
        ("GET", "/", _file(_STATIC / "index.html")),
        *(("GET", f"/static/{f.name}", _file(f)) for f in _STATIC.iterdir() if f.suffix in _TYPES),
        ("POST", "/api/sign-in", api.sign_in),
        ("GET", "/api/feed", Feed(service, sign_ins).serve),
        *((method, f"/api/{path}", api.signed_in(call)) for method, path, call in reviewers),
    )
    return [web.route(method, path, keeper.guard(handler)) for method, path, handler in table]


def _file(file: Path) -> Handler:
    body, content_type = file.read_bytes(), _TYPES[file.suffix]

    async def send(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8")

    return send
