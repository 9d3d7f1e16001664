"""`interlock serve`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from interlock.cli.storage import storage_options
from interlock.server.settings import (
    Address,
    Settings,
    SignOnSettings,
    StartupError,
    WebhookTarget,
    database_location,
    parse_collector_url,
    parse_public_url,
)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _seconds(text: str) -> float:
    if not 0.01 <= float(text) <= 3_600:
        raise ValueError("give from 0.01 to 3600 seconds")
    return float(text)


def _option(flag: str, help: str, **settings: Any) -> Callable[[Any], Any]:
    variable = "INTERLOCK" + flag[1:].replace("-", "_").upper()
    return click.option(flag, help=help, envvar=variable, show_envvar=True, show_default=True, **settings)


class _Serve(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = [argument for argument in args if argument != "--detach"]
        return super().parse_args(ctx, args)


@click.command(cls=_Serve)
@click.option("--detach", is_flag=True, help="Run in the background, until `interlock stop`.")
@_option(
    "--listen",
    "Where to serve gRPC: HOST:PORT or unix:PATH. May be repeated.",
    type=Address.parse,
    metavar="ADDRESS",
    multiple=True,
    default=["127.0.0.1:7411"],
)
@_option("--http", "Where to serve HTTP.", type=Address.parse, metavar="ADDRESS", default="127.0.0.1:7412")
@_option(
    "--public-url", "Where browsers reach the inbox, if not at --http.", type=parse_public_url, metavar="URL"
)
@_option(
    "--sign-in-link",
    "Whether to print a link that signs in to the inbox. Turn it off where the output is kept as a log.",
    type=bool,
    default=True,
)
@_option(
    "--interaction",
    "native adds desktop dialogs to the inbox, browse does not, and auto looks at this host.",
    type=click.Choice(["auto", "native", "browse"]),
    default="auto",
)
@_option("--webhook-url", "Where to post a message about each prompt, in Slack's form.", metavar="URL")
@_option(
    "--notify",
    "An Apprise URL to tell of each prompt: a phone, a chat or an e-mail address. May be repeated.",
    metavar="URL",
    multiple=True,
)
@_option(
    "--oidc-issuer", "The OpenID Connect provider through which people sign in to the inbox.", metavar="URL"
)
@_option("--oidc-client-id", "The id under which that provider knows Interlock.", metavar="ID", default="")
@_option(
    "--oidc-reviewers",
    "A group, or a verified e-mail address, that may sign on and answer. May be repeated.",
    metavar="GROUP",
    multiple=True,
)
@_option(
    "--oidc-auditors",
    "A group, or a verified e-mail address, that may sign on and only read. May be repeated.",
    metavar="GROUP",
    multiple=True,
)
@_option("--oidc-groups-claim", "The claim that lists a person's groups.", metavar="NAME", default="groups")
@_option("--oidc-scopes", "The scopes to ask the provider for.", default="openid email profile")
@storage_options
@_option(
    "--workspace",
    "A folder that agents see under the same path, and that the server may read. May be repeated.",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
)
@_option(
    "--shared-disk",
    "Whether an agent that connects locally sees the server's disk. Turn it off in a container.",
    type=bool,
    default=True,
)
@_option("--policy", "A policy file, reloaded when it changes and on SIGHUP.", type=_FILE)
@_option("--tls-cert", "The server's certificate chain, in PEM. Turns on TLS.", type=_FILE)
@_option("--tls-key", "The certificate's private key, in PEM.", type=_FILE)
@_option("--tls-client-ca", "Accept only clients with a certificate from this authority.", type=_FILE)
@_option("--heartbeat", "Seconds between a wait's heartbeats.", type=_seconds, default=10, metavar="SECONDS")
@_option("--max-waits", "The most waits that may be open at once.", type=click.IntRange(1), default=20_000)
@_option("--workers", "How many processes serve gRPC.", type=click.IntRange(1, 256), default=1)
@_option(
    "--metrics",
    "A further address, in plain HTTP, for only /metrics and /healthz.",
    type=Address.parse,
    metavar="ADDRESS",
)
@_option(
    "--traces",
    "Send a span for each RPC to this OTLP/gRPC collector.",
    type=parse_collector_url,
    metavar="URL",
)
@_option(
    "--log-level",
    "The least to log.",
    type=click.Choice(["debug", "info", "warning", "error"]),
    default="info",
)
def command(
    detach: bool, database: str | None, state_dir: Path, webhook_url: str | None, **options: Any
) -> None:
    """Run the service.

    INTERLOCK_AGENT_TOKEN and INTERLOCK_REVIEWER_TOKEN set tokens, beside those of `interlock token`.
    INTERLOCK_WEBHOOK_SECRET signs the webhook's messages, and INTERLOCK_OIDC_CLIENT_SECRET is the
    client's secret for sign-on.
    """
    if detach:
        from interlock.cli import daemon

        daemon.detach(click.get_current_context().meta["arguments"])
        return
    from interlock.server.main import run

    sign_on = _sign_on({name: options.pop(name) for name in list(options) if name.startswith("oidc_")})
    workspaces = tuple(folder.absolute() for folder in options.pop("workspace"))
    try:
        settings = Settings(
            sign_on=sign_on,
            workspaces=workspaces,
            state_dir=state_dir,
            database=database_location(database, state_dir),
            agent_token=_secret("AGENT_TOKEN"),
            reviewer_token=_secret("REVIEWER_TOKEN"),
            webhook=WebhookTarget.parse(webhook_url.strip(), _secret("WEBHOOK_SECRET"))
            if webhook_url
            else None,
            **options,
        )
        run(settings)
    except StartupError as error:
        raise click.ClickException(str(error)) from None


def _sign_on(options: dict[str, Any]) -> SignOnSettings | None:
    if not options["oidc_issuer"]:
        return None
    values = {name.removeprefix("oidc_"): value for name, value in options.items()}
    return SignOnSettings(client_secret=_secret("OIDC_CLIENT_SECRET"), **values)


def _secret(name: str) -> str:
    """Secrets have no flags, since any user can read a command line."""
    return os.environ.get(f"INTERLOCK_{name}", "").strip()
