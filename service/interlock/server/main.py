"""Start the service, run it until a signal, and stop it in good order."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass

from aiohttp import web

from interlock.server import garbage, monitoring, reviewers, runtime, workers
from interlock.server.interaction import Backend, choose_backend
from interlock.server.listeners import Listeners
from interlock.server.policy_source import PolicySource
from interlock.server.settings import Address, Settings, StartupError
from interlock.server.state_watch import stop_when_state_vanishes
from interlock.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Listening:
    """What is known once the server takes calls."""

    http: Address
    grpc: tuple[Address, ...]
    greeting: str
    """Text for the user. It may hold the reviewer's token, so it is never logged."""


def _print_greeting(listening: Listening) -> None:
    print(listening.greeting, flush=True)


def run(settings: Settings, on_listening: Callable[[Listening], None] = _print_greeting) -> None:
    """Serve until SIGINT or SIGTERM, or raise `StartupError`."""
    if settings.agent_token and settings.agent_token == settings.reviewer_token:
        raise StartupError("the agent and reviewer tokens are the same, so agents could approve themselves")
    if settings.workers > 1 and (sys.platform != "linux" or all(each.path for each in settings.listen)):
        raise StartupError("workers share a TCP port, which needs Linux and a HOST:PORT for --listen")
    runtime.run(settings, _serve(settings, on_listening))


async def _serve(settings: Settings, on_listening: Callable[[Listening], None]) -> None:
    backend = choose_backend(settings)
    async with AsyncExitStack() as stack:
        listeners = Listeners(settings, stack.enter_context(ExitStack()))
        store = await stack.enter_async_context(Store.open(settings.database))
        file = store.database.file
        source = PolicySource(settings.policy, [settings.state_dir, *([file] if file else [])])
        stopping = _on_signals(source)
        state_watch = stop_when_state_vanishes(settings.state_dir, store.database, stopping)
        stack.callback(asyncio.create_task(state_watch).cancel)
        service = await stack.enter_async_context(runtime.service(settings, store, source.load()))
        listeners.check_exposure(service.credentials.agents_need_token)
        stack.callback(asyncio.create_task(source.follow(service)).cancel)

        # Entered early, so that they stop last: HTTP's waits end only when gRPC's are released.
        runners = await stack.enter_async_context(AsyncExitStack())
        server = await stack.enter_async_context(runtime.grpc_server(settings, service))
        addresses = [listeners.bind_grpc(server, address) for address in settings.listen]
        others = [workers.Worker(settings, addresses, service) for _ in range(settings.workers - 1)]

        async def runner(app: web.Application) -> web.AppRunner:
            app.add_routes(monitoring.routes(service, others))
            made = web.AppRunner(
                app, access_log=None, handler_cancellation=True, shutdown_timeout=runtime.GRACE_SECONDS
            )
            await made.setup()
            runners.push_async_callback(made.cleanup)
            return made

        app = reviewers.web_app(settings, service)
        http = await listeners.bind_http(await runner(app), settings.http)
        metrics = settings.metrics and await listeners.bind_metrics(
            await runner(web.Application()), settings.metrics
        )
        inbox_url = reviewers.inbox_url(settings, http)
        await runners.enter_async_context(reviewers.telling_of_prompts(settings, backend, service, inbox_url))
        await runners.enter_async_context(workers.running(others))
        # Only now, so that a start that fails cannot use up the one showing of the token.
        welcome = await reviewers.open_way_in(settings, service, inbox_url, addresses[0])
        await server.start()

        stack.callback(asyncio.create_task(garbage.collect(service)).cancel)
        greeting = "\n".join([*_summary(settings, addresses, http, store, backend), "", *welcome])
        on_listening(Listening(http, tuple(addresses), greeting))
        ports = {"grpc": list(map(str, addresses)), "http": str(http), "metrics": str(metrics or http)}
        log.info("listening", extra={**ports, "policy": service.policy.revision})
        await stopping.wait()
        log.info("stopping", extra={"open_waits": service.open_waits})
        for worker in others:
            worker.dismiss()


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
        ("Policy", str(settings.policy or "the defaults")),
        ("Prompts", str(backend)),
        *reviewers.summary_rows(settings),
    ]
    return ["Interlock is listening.", *(f"  {name:10}{value}" for name, value in rows)]
