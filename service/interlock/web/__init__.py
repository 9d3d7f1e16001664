"""The HTTP way in."""

from aiohttp import web

from interlock.app.service import Interlock

SERVICE = web.AppKey("service", Interlock)


def create_app(service: Interlock) -> web.Application:
    app = web.Application()
    app[SERVICE] = service
    app.router.add_get("/healthz", _health)
    return app


async def _health(_: web.Request) -> web.Response:
    return web.Response(text="ok\n")
