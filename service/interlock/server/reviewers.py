"""The human's side of a running server: where the inbox is, the way in, and who else is told."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from aiohttp import web

from interlock.app.service import Interlock
from interlock.app.sign_ins import LINK_MINUTES, SignIns
from interlock.model.errors import InterlockError
from interlock.server.interaction import Backend
from interlock.server.settings import Address, Settings, inbox_url_file
from interlock.store.store import Store
from interlock.web import create_app


def inbox_url(settings: Settings, http: Address) -> str:
    """Where a browser finds the inbox, given the address that was bound."""
    if settings.public_url:
        return settings.public_url
    # A browser reaches a Unix socket only through a proxy or a tunnel.
    host = "localhost" if http.path else {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(http.host, http.host)
    return f"{'https' if settings.tls_cert else 'http'}://{Address(host, http.port) if http.port else host}/"


def web_app(settings: Settings, service: Interlock) -> web.Application:
    sign_ins = SignIns(service.store, service.credentials)
    return create_app(service, sign_ins, [inbox_url(settings, settings.http)])


def summary_rows(settings: Settings) -> list[tuple[str, str]]:
    """Labels and values for the summary that the server prints at its start."""
    rows = []
    if settings.webhook:
        unsigned = "unsigned; INTERLOCK_WEBHOOK_SECRET would sign it"
        rows.append(("Webhook", "signed" if settings.webhook.key else unsigned))
    return rows


async def open_way_in(settings: Settings, service: Interlock, url: str, grpc_address: Address) -> list[str]:
    return await welcome(settings, service, SignIns(service.store, service.credentials), url)


def telling_of_prompts(
    settings: Settings, backend: Backend, service: Interlock, url: str
) -> AbstractAsyncContextManager[None]:
    return notifying(settings, backend, service, service.store, url)


async def welcome(settings: Settings, service: Interlock, sign_ins: SignIns, url: str) -> list[str]:
    """Open a way in, and return the lines that tell of it. They hold secrets: print them, never log them."""
    lines = []
    if token := await service.credentials.first_reviewer_token():
        lines += ["Your reviewer token is shown only this once. Keep it where no agent can read it."]
        lines += [f"  {token}", ""]
    with suppress(OSError):  # a container may have no folder to write in; `interlock inbox` then asks
        settings.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        inbox_url_file(settings.state_dir).write_text(url, encoding="utf-8")
    if not settings.sign_in_link:
        return [*lines, f"Sign in to the inbox with a reviewer token: {url}"]
    try:
        link = await sign_ins.new_link(settings.reviewer_token)
    except InterlockError as error:
        return [*lines, f"There is no sign-in link: {error}"]
    return [
        *lines,
        f"Open the inbox. This link works once, for {LINK_MINUTES} minutes; `interlock inbox` makes more.",
        f"  {link.at(url)}",
        "",
        "Or run `interlock review` to answer prompts in a terminal.",
    ]


@asynccontextmanager
async def notifying(
    settings: Settings, backend: Backend, service: Interlock, store: Store, url: str
) -> AsyncIterator[None]:
    """Run the dialogs and the webhook, if there are any. One process of a host should."""
    runs = []
    if backend.program:
        from interlock.server.notify.dialogs import Dialogs

        runs.append(Dialogs(service, backend.program, url).run)
    if settings.webhook:
        from interlock.server.notify.webhook import Webhook

        runs.append(Webhook(service, store, settings.webhook, url).run)
    if not runs:
        yield
        return
    # Attached here as well, so that the very first call finds a reviewer reachable.
    async with service.presence.attached():
        tasks = [asyncio.create_task(run()) for run in runs]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
