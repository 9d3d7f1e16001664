"""The human's side of a running server: where the inbox is, the way in, and who else is told."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from aiohttp import web

from interlock.app.service import Interlock
from interlock.app.sign_ins import LINK_MINUTES, SignIns
from interlock.hosts.interaction import is_loopback
from interlock.model.approvers import Reviewer
from interlock.model.errors import InterlockError
from interlock.present.pieces import counted
from interlock.present.watch_mode import watch_notice
from interlock.server.interaction import Backend
from interlock.server.noted_addresses import GRPC, INBOX, write_note
from interlock.server.settings import Address, Settings, SignOnSettings, StartupError
from interlock.web import create_app

if TYPE_CHECKING:
    from interlock.web.inbox.sign_on import SignOn

_LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def inbox_url(settings: Settings, http: Address) -> str:
    """Where a browser finds the inbox, given the address that was bound."""
    if settings.public_url:
        return settings.public_url
    scheme = "https" if settings.tls_cert else "http"
    if http.path:  # A browser reaches a Unix socket only through a proxy or a tunnel.
        return f"{scheme}://localhost/"
    return f"{scheme}://{_reachable(http)}/"


def web_app(settings: Settings, service: Interlock) -> web.Application:
    url = inbox_url(settings, settings.http)
    return create_app(service, [url], _sign_on(settings.sign_on, url) if settings.sign_on else None)


def summary_rows(settings: Settings) -> list[tuple[str, str]]:
    """Labels and values for the summary that the server prints at its start."""
    rows = []
    if settings.webhook:
        unsigned = "unsigned; INTERLOCK_WEBHOOK_SECRET would sign it"
        rows.append(("Webhook", "signed" if settings.webhook.key else unsigned))
    if settings.notify:
        rows.append(("Notify", counted(len(settings.notify), "URL")))
    if settings.sign_on:
        redirect_uri = inbox_url(settings, settings.http)
        rows.append(("Sign-on", f"{settings.sign_on.issuer}, which must allow a redirect to {redirect_uri}"))
    return rows


async def open_way_in(settings: Settings, service: Interlock, url: str, grpc_address: Address) -> list[str]:
    """Return the lines that tell of the way in. They hold secrets: print them, never log them."""
    write_note(settings.state_dir, INBOX, url)
    write_note(settings.state_dir, GRPC, str(_reachable(grpc_address)))
    lines = [notice, ""] if (notice := watch_notice(service.policy)) else []
    if settings.sign_on:
        # A token or a link in a shared server's output would be a way round the provider.
        return [*lines, f"Sign on to the inbox: {url}"]
    if token := await service.credentials.first_reviewer_token():
        lines += ["Your reviewer token is shown only this once. Keep it where no agent can read it."]
        lines += [f"  {token}", ""]
    if not settings.sign_in_link:
        return [*lines, f"Sign in to the inbox with a reviewer token: {url}"]
    try:
        link = await SignIns(service.store, service.credentials).new_link(settings.reviewer_token)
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
async def telling_of_prompts(
    settings: Settings, backend: Backend, service: Interlock, url: str
) -> AsyncIterator[None]:
    """Run the dialogs, the webhook and the notifications, if there are any. One process of a host should."""
    runs = _notifier_runs(settings, backend, service, url)
    if not runs:
        yield
        return
    # Attached here as well, so that the very first call finds a reviewer reachable.
    async with service.presence.attached(_who_is_told(settings)):
        tasks = [asyncio.create_task(run()) for run in runs]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


def _notifier_runs(
    settings: Settings, backend: Backend, service: Interlock, url: str
) -> list[Callable[[], Coroutine[None, None, None]]]:
    """Each kind is imported only if it is in use, so that it slows no other start."""
    runs = []
    if backend.program:
        from interlock.server.notify.dialogs import Dialogs

        runs.append(Dialogs(service, backend.program, url).run)
    if settings.webhook:
        from interlock.server.notify.webhook import Webhook

        runs.append(Webhook(service, settings.webhook, url).run)
    if settings.notify:
        from interlock.server.notify.notifications import notifiers

        runs += [notifier.run for notifier in notifiers(service, settings.notify, url)]
    return runs


def _who_is_told(settings: Settings) -> Reviewer | None:
    """A message may reach anybody. A dialog reaches only whoever is at the desktop."""
    if settings.webhook or settings.notify:
        return None
    from interlock.server.notify.dialogs import DESKTOP

    return DESKTOP.as_reviewer()


def _reachable(address: Address) -> Address:
    return Address(_LOOPBACK_FOR_WILDCARD.get(address.host, address.host), address.port, address.path)


def _sign_on(settings: SignOnSettings, redirect_uri: str) -> "SignOn":
    from interlock.web.inbox.sign_on import Admission, Registration, SignOn

    if not _is_safe_issuer(settings.issuer):
        raise StartupError("--oidc-issuer must be an https:// URL, or an http:// one on loopback")
    if not settings.client_id:
        raise StartupError(
            "sign-on needs --oidc-client-id, the name under which the provider knows Interlock"
        )
    if not (settings.reviewers or settings.auditors):
        raise StartupError("say who may sign on, with --oidc-reviewers GROUP or --oidc-auditors GROUP")
    if "openid" not in settings.scopes.split():
        raise StartupError("--oidc-scopes must include `openid`")
    return SignOn(
        Registration(
            settings.issuer, settings.client_id, settings.client_secret, settings.scopes, redirect_uri
        ),
        Admission(settings.reviewers, settings.auditors, settings.groups_claim),
    )


def _is_safe_issuer(issuer: str) -> bool:
    try:
        url = urlsplit(issuer)
    except ValueError:
        return False
    if not url.hostname:
        return False
    return url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname))
