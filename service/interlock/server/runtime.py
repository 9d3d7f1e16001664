"""What every process of a server runs: an event loop, the use cases, and gRPC."""

import asyncio
import sys
from collections.abc import AsyncIterator, Coroutine
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager, nullcontext

import grpc

from interlock.app.credentials import Role
from interlock.app.disk import SharedDisks
from interlock.app.service import Interlock
from interlock.policy.policy import Policy
from interlock.rpc.routing import Wrap
from interlock.rpc.server import create_server
from interlock.server import logs
from interlock.server.settings import Settings, StartupError
from interlock.store.engines import DatabaseError
from interlock.store.store import Store

GRACE_SECONDS = 5


def run(settings: Settings, main: Coroutine[None, None, None]) -> None:
    logs.configure(settings.log_level)
    try:
        if sys.platform == "win32":
            asyncio.run(main)
        else:
            import uvloop

            uvloop.run(main)
    except DatabaseError as error:
        raise StartupError(str(error)) from None


def service(settings: Settings, store: Store, policy: Policy) -> AbstractAsyncContextManager[Interlock]:
    tokens = {Role.AGENT: settings.agent_token, Role.REVIEWER: settings.reviewer_token}
    disks = SharedDisks(settings.state_dir, settings.shares_every_folder, settings.workspaces)
    return Interlock.run(
        store, policy, tokens=tokens, disks=disks, heartbeat=settings.heartbeat, max_waits=settings.max_waits
    )


@asynccontextmanager
async def grpc_server(settings: Settings, service: Interlock) -> AsyncIterator[grpc.aio.Server]:
    """For the caller to bind and start. On the way out, waits are told to re-attach, and calls may finish."""
    with _traces(settings.traces) as wrap:
        server, health = await create_server(
            service,
            client_certificates=bool(settings.tls_client_ca),
            shares_ports=settings.workers > 1,
            wrap=wrap,
        )
        try:
            yield server
        finally:
            await health.enter_graceful_shutdown()
            service.release_waits()
            await server.stop(GRACE_SECONDS)


def _traces(url: str | None) -> AbstractContextManager[Wrap | None]:
    if not url:
        return nullcontext()
    try:
        from interlock.rpc.traces import exporting_to
    except ImportError:
        raise StartupError("--traces needs Interlock's `traces` extra: pip install '.[traces]'") from None
    return exporting_to(url)
