"""What every request to the inbox passes through: checks on its source, and headers on its answer.

The inbox sets no cookie. A browser would send one to every port of the host, where agents run servers of
their own. Its key lives in the origin's storage and travels in a header, so no other site can use it.
"""

from collections.abc import Collection
from ipaddress import ip_address

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from interlock.model.errors import InterlockError, Reason

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
        " require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_STATUSES = {
    Reason.BAD_CREDENTIAL: 401,
    Reason.WRONG_ROLE: 403,
    Reason.NOT_FOUND: 404,
    Reason.ALREADY_ENDED: 409,
    Reason.LIMIT_REACHED: 429,
    Reason.INTERNAL: 500,
    Reason.STORE_UNAVAILABLE: 503,
    Reason.SHUTTING_DOWN: 503,
}

log = structlog.get_logger()


class Doorkeeper:
    def __init__(self, urls: Collection[str]) -> None:
        self._names = {"localhost", *(URL(url).raw_host for url in urls)}
        self._origins = {str(URL(url).origin()) for url in urls}

    def guard(self, handler: Handler) -> Handler:
        async def guarded(request: web.Request) -> web.StreamResponse:
            try:
                response = self._refusal(request) or await handler(request)
            except web.HTTPException as error:
                response = _error(error.status, error.reason)
            except InterlockError as error:
                response = _error(_STATUSES.get(error.reason, 400), str(error))
            except Exception:
                log.exception("inbox request failed", path=request.path)
                response = _error(500, "the service met a fault; its log has the cause")
            if not response.prepared:
                response.headers.update(_HEADERS)
            return response

        return guarded

    def _refusal(self, request: web.Request) -> web.Response | None:
        if not self._is_our_host(request.host):
            return _error(421, "the inbox is not served under this name; start the server with --public-url")
        origin = request.headers.get("Origin")
        if origin is None:
            if request.method != "GET":
                return _error(403, "this request needs an Origin header")
        elif origin != f"{request.scheme}://{request.host}" and origin not in self._origins:
            return _error(403, "this request came from another site; behind a proxy, set --public-url")
        return None

    def _is_our_host(self, host: str) -> bool:
        """DNS rebinding needs a name, so an address is safe. Any port is, which lets tunnels work."""
        try:
            name = URL.build(scheme="http", authority=host).raw_host or ""
            return name in self._names or bool(ip_address(name))
        except ValueError:
            return False


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
