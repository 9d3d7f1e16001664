"""Start the service, run it until a signal, and stop it in good order."""

import asyncio
import gc
import signal
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack, ExitStack

import structlog
from aiohttp import web

from interlock.app.credentials import Role
from interlock.app.service import Interlock
from interlock.app.sign_ins import SignIns
from interlock.rpc.server import create_server
from interlock.server import logs, reviewers
from interlock.server.interaction import Backend, choose_backend
from interlock.server.listeners import Listeners
from interlock.server.policy_source import PolicySource
from interlock.server.settings import Address, Settings, StartupError
from interlock.store.engines import DatabaseError
from interlock.store.store import Store
from interlock.web import create_app

_GRACE_SECONDS = 5

log = structlog.get_logger()


def run(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM, or raise `StartupError`."""
    logs.configure(settings.log_level)
    try:
        if sys.platform == "win32":
            asyncio.run(serve(settings))
        else:
            import uvloop

            uvloop.run(serve(settings))
    except DatabaseError as error:
        raise StartupError(str(error)) from None


async def serve(settings: Settings) -> None:
    if settings.agent_token and settings.agent_token == settings.reviewer_token:
        raise StartupError("the agent and reviewer tokens are the same, so agents could approve themselves")
    backend = choose_backend(settings)
    async with AsyncExitStack() as stack:
        listeners = Listeners(settings, stack.enter_context(ExitStack()))
        store = await stack.enter_async_context(Store.open(settings.database))
        file = store.database.file
        source = PolicySource(settings.policy, [settings.state_dir, *([file] if file else [])])
        stopping = _on_signals(source)
        service = await stack.enter_async_context(
            Interlock.run(
                store,
                source.load(),
                tokens={Role.AGENT: settings.agent_token, Role.REVIEWER: settings.reviewer_token},
                heartbeat=settings.heartbeat,
                max_waits=settings.max_waits,
            )
        )
        listeners.check_exposure(service.credentials.agents_need_token)
        stack.callback(asyncio.create_task(source.follow(service)).cancel)

        sign_ins = SignIns(store, service.credentials)
        app = create_app(service, sign_ins, [reviewers.inbox_url(settings, settings.http)])
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=_GRACE_SECONDS
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        server, health = await create_server(service, client_certificates=bool(settings.tls_client_ca))
        addresses = [listeners.bind_grpc(server, address) for address in settings.listen]
        http = await listeners.bind_http(runner, settings.http)
        inbox_url = reviewers.inbox_url(settings, http)
        await stack.enter_async_context(reviewers.notifying(settings, backend, service, store, inbox_url))
        # Only now, so that a start that fails cannot use up the one showing of the token.
        welcome = await reviewers.welcome(settings, service, sign_ins, inbox_url)
        await server.start()
        stack.push_async_callback(server.stop, _GRACE_SECONDS)

        gc.freeze()
        print(*_summary(settings, addresses, http, store, backend), "", *welcome, sep="\n", flush=True)
        log.info("listening", grpc=list(map(str, addresses)), http=str(http), policy=service.policy.revision)
        await stopping.wait()
        log.info("stopping", open_waits=service.open_waits)
        await health.enter_graceful_shutdown()
        service.release_waits()


def _on_signals(source: PolicySource) -> asyncio.Event:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(stopping.set))
    else:
        loop.add_signal_handler(signal.SIGINT, stopping.set)
        loop.add_signal_handler(signal.SIGTERM, stopping.set)
        loop.add_signal_handler(signal.SIGHUP, source.reload_asked.set)
    return stopping


def _summary(
    settings: Settings, addresses: Sequence[Address], http: Address, store: Store, backend: Backend
) -> list[str]:
    rows = [
        *(("gRPC", str(address)) for address in addresses),
        ("HTTP", str(http)),
        ("Database", str(store.database.file or store.database.url.set(query={}))),
        ("Prompts", str(backend)),
    ]
    if webhook := settings.webhook:
        rows.append(
            ("Webhook", "signed" if webhook.key else "unsigned; INTERLOCK_WEBHOOK_SECRET would sign it")
        )
    return ["Interlock is listening.", *(f"  {name:10}{value}" for name, value in rows)]
