"""What every request to the inbox passes through: checks on its source, and headers on its answer.

The inbox sets no cookie. A browser would send one to every port of the host, where agents run servers of
their own. Its key lives in the origin's storage and travels in a header, so no other site can use it.
"""

from collections.abc import Collection
from http import HTTPStatus
from ipaddress import ip_address

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from interlock.web.errors import as_refusal, status_of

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


class OriginCheck:
    def __init__(self, urls: Collection[str]) -> None:
        self._names = {"localhost", *(URL(url).raw_host for url in urls)}
        self._origins = {str(URL(url).origin()) for url in urls}

    def around(self, handler: Handler) -> Handler:
        async def checked(request: web.Request) -> web.StreamResponse:
            try:
                response = self._refusal(request) or await handler(request)
            except web.HTTPException as error:
                response = _error(error.status, error.reason)
            except Exception as error:
                refusal = as_refusal(error, request.path)
                response = _error(status_of(refusal), str(refusal))
            if not response.prepared:
                response.headers.update(_HEADERS)
            return response

        return checked

    def _refusal(self, request: web.Request) -> web.Response | None:
        if not self._is_our_host(request.host):
            message = "the inbox is not served under this name; start the server with --public-url"
            return _error(HTTPStatus.MISDIRECTED_REQUEST, message)
        origin = request.headers.get("Origin")
        if origin is None:
            if request.method != "GET":
                return _error(HTTPStatus.FORBIDDEN, "this request needs an Origin header")
        elif origin != f"{request.scheme}://{request.host}" and origin not in self._origins:
            message = "this request came from another site; behind a proxy, set --public-url"
            return _error(HTTPStatus.FORBIDDEN, message)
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
