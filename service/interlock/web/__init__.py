"""The HTTP way in: the inbox for humans, and hooks for agents."""

from collections.abc import Collection

from aiohttp import web

from interlock.app.service import Interlock
from interlock.app.sign_ins import SignIns

SERVICE = web.AppKey("service", Interlock)
_MOST_BODY_BYTES = 8 * 1024 * 1024 + 1


def create_app(service: Interlock, sign_ins: SignIns, urls: Collection[str] = ()) -> web.Application:
    """Only the inbox's routes check Host and Origin, against `urls`. Each other route guards itself."""
    from interlock.web import hooks, inbox  # they import this module

    app = web.Application(client_max_size=_MOST_BODY_BYTES)
    app[SERVICE] = service
    app.add_routes(hooks.routes)
    app.add_routes(inbox.routes(service, sign_ins, urls))
    return app
