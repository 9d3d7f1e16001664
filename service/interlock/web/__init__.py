"""The HTTP way in: the inbox for humans, and hooks for agents."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from aiohttp import web

from interlock.app.service import Interlock

if TYPE_CHECKING:
    from interlock.web.inbox.sign_on import SignOn

SERVICE = web.AppKey("service", Interlock)


def create_app(service: Interlock, urls: Collection[str], sign_on: "SignOn | None") -> web.Application:
    """Only the inbox's routes check Host and Origin, against `urls`. Each other route guards itself."""
    from interlock.web import hooks, inbox  # they import this module

    app = web.Application()
    app[SERVICE] = service
    app.add_routes(hooks.routes)
    app.add_routes(inbox.routes(service, urls, sign_on))
    return app
