"""Ports, Unix sockets and TLS."""

import errno
import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import grpc
from aiohttp import web
from filelock import FileLock, Timeout

from interlock.hosts.interaction import is_loopback
from interlock.server.settings import Address, Settings, StartupError

_SOCKET_MODE = 0o660


class Listeners:
    """Binds addresses. Whatever it holds is given up when `cleanup` closes."""

    def __init__(self, settings: Settings, cleanup: ExitStack) -> None:
        self._settings = settings
        self._cleanup = cleanup
        self._tls = _tls_context(settings)

    def check_exposure(self, agents_need_token: bool) -> None:
        settings = self._settings
        for address in (*settings.listen, settings.http):
            if not (address.path or is_loopback(address.host) or agents_need_token or settings.tls_client_ca):
                raise StartupError(
                    f"{address} can be reached from other machines, and agents need no credential;"
                    " set INTERLOCK_AGENT_TOKEN, run `interlock token new NAME --role agent`,"
                    " or ask for client certificates with --tls-client-ca"
                )

    def bind_grpc(self, server: grpc.aio.Server, address: Address) -> Address:
        with self._binding(address, "--listen"):
            if not address.path:
                # gRPC is content if any of a name's addresses is free, and does not say why it fails.
                _probe(address)
            port = self._add_port(server, address)
            bound = address if address.path else replace(address, port=port)
            if self._settings.workers > 1 and not address.path:
                # Workers share the port, as would another server that passed the probe at the same moment.
                self._cleanup.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0interlock {bound}")
        return bound

    def join_grpc(self, server: grpc.aio.Server, address: Address) -> None:
        """For a worker: share a port that the first process has bound."""
        with self._binding(address, "--listen"):
            self._add_port(server, address)

    async def bind_http(self, runner: web.AppRunner, address: Address) -> Address:
        return await self._bind_site(runner, address, "--http", self._tls)

    async def bind_metrics(self, runner: web.AppRunner, address: Address) -> Address:
        return await self._bind_site(runner, address, "--metrics", None)

    async def _bind_site(
        self, runner: web.AppRunner, address: Address, flag: str, tls: ssl.SSLContext | None
    ) -> Address:
        with self._binding(address, flag):
            if address.path:
                await web.UnixSite(runner, address.path, ssl_context=tls).start()
                return address
            await web.TCPSite(runner, address.host, address.port, ssl_context=tls).start()
        return replace(address, port=runner.addresses[0][1])

    @contextmanager
    def _binding(self, address: Address, flag: str) -> Iterator[None]:
        try:
            if address.path:
                self._claim(address.path)
            yield
            if address.path:
                address.path.chmod(_SOCKET_MODE)
        except (OSError, RuntimeError) as error:
            cause = (
                "another server holds it" if isinstance(error, Timeout) else getattr(error, "strerror", None)
            )
            raise StartupError(
                f"cannot listen on {address}: {cause or 'it cannot be bound'};"
                f" stop what is using it, or choose another address with {flag}"
            ) from None

    def _claim(self, path: Path) -> None:
        """Without this lock, a second server would take over a live socket in silence."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self._cleanup.enter_context(FileLock(f"{path}.lock", timeout=0))
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) == 0:
                raise Timeout(str(path))

    def _add_port(self, server: grpc.aio.Server, address: Address) -> int:
        cert, key, ca = self._settings.tls_cert, self._settings.tls_key, self._settings.tls_client_ca
        if not (cert and key):
            return server.add_insecure_port(str(address))
        pair = (key.read_bytes(), cert.read_bytes())
        tls = grpc.ssl_server_credentials(
            [pair], ca.read_bytes() if ca else None, require_client_auth=bool(ca)
        )
        return server.add_secure_port(str(address), tls)


def _probe(address: Address) -> None:
    for family, _, _, _, place in socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM):
        try:
            socket.create_server(place, family=family).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise


def _tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.tls_cert or settings.tls_key or settings.tls_client_ca):
        return None
    if not (settings.tls_cert and settings.tls_key):
        raise StartupError("TLS needs both --tls-cert and --tls-key")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        if settings.tls_client_ca:
            context.load_verify_locations(settings.tls_client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
    except OSError as error:
        raise StartupError(
            f"cannot use the TLS files ({error}); give PEM files, with an unencrypted key"
        ) from None
    return context
