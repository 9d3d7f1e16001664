"""The HTTP way in."""

from importlib.util import find_spec

from aiohttp import web

from interlock.app.service import Interlock

SERVICE = web.AppKey("service", Interlock)
_MOST_BODY_BYTES = 8 * 1024 * 1024 + 1


def create_app(service: Interlock) -> web.Application:
    app = web.Application(client_max_size=_MOST_BODY_BYTES)
    app[SERVICE] = service
    app.router.add_get("/healthz", _health)
    if find_spec("interlock.web.hooks"):
        from interlock.web import hooks

        app.add_routes(hooks.routes)
    return app


async def _health(_: web.Request) -> web.Response:
    return web.Response(text="ok\n")
