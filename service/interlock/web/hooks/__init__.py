"""The endpoint that `interlock-hook` calls."""

from aiohttp import web

routes = web.RouteTableDef()
