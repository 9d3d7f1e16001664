"""`interlock serve`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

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
    secret,
)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_MIN_HEARTBEAT, _MAX_HEARTBEAT = 0.01, 3_600
_SQLITE_URL = "sqlite:///"


def _seconds(text: str) -> float:
    if not _MIN_HEARTBEAT <= float(text) <= _MAX_HEARTBEAT:
        raise ValueError(f"give from {_MIN_HEARTBEAT} to {_MAX_HEARTBEAT} seconds")
    return float(text)


def _option(flag: str, help: str, **settings: Any) -> Callable[[Any], Any]:
    variable = "INTERLOCK" + flag[1:].replace("-", "_").upper()
    return click.option(flag, help=help, envvar=variable, show_envvar=True, show_default=True, **settings)


@click.command()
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
def command(**options: Any) -> None:
    """Run the service.

    INTERLOCK_AGENT_TOKEN and INTERLOCK_REVIEWER_TOKEN set tokens, beside those of `interlock token`.
    INTERLOCK_WEBHOOK_SECRET signs the webhook's messages, and INTERLOCK_OIDC_CLIENT_SECRET is the
    client's secret for sign-on.
    """
    if options["detach"]:
        _detach(click.get_current_context())
        return
    from interlock.server.main import run

    try:
        run(_settings(options))
    except StartupError as error:
        raise click.ClickException(str(error)) from None


def settings_of(arguments: Sequence[str]) -> Settings:
    """The settings that `interlock serve ARGUMENTS` would have, in this folder and environment."""
    return _settings(command.make_context("serve", list(arguments)).params)


def repeated_settings(arguments: Sequence[str]) -> Settings:
    """The settings of the last background start, but for those that the arguments or variables give."""
    return _repeated(command.make_context("serve", list(arguments)))


def _detach(context: click.Context) -> None:
    from interlock.cli.daemon import Daemon
    from interlock.cli.start_records import without_tokens

    # With no flags, as the hook advises, the policy must not be dropped.
    has_flags = _given(context, ParameterSource.COMMANDLINE) - {"detach", "state_dir"}
    settings = _settings(context.params) if has_flags else _repeated(context)
    daemon = Daemon(settings.state_dir)
    if greeting := daemon.start(settings):
        click.echo(f"{greeting}\nIt runs in the background until `interlock stop`, and logs to {daemon.log}")
        return
    running = daemon.last_start
    if running is None or running.settings != without_tokens(settings):
        raise click.ClickException("Interlock is running with other settings; run `interlock stop` first")
    state = "has been restarted with the installed code" if daemon.renew() else "is already running"
    click.echo(f"Interlock {state}: gRPC on {running.grpc[0]}, HTTP on {running.http}.")


def _repeated(context: click.Context) -> Settings:
    from interlock.cli.daemon import Daemon

    now = _settings(context.params)
    last = Daemon(now.state_dir).last_start
    if last is None:
        return now
    given = _given(context, ParameterSource.COMMANDLINE, ParameterSource.ENVIRONMENT) - {"detach"}
    fields = {_field_of(option) for option in given} | {"agent_token", "reviewer_token"}
    return replace(last.settings, **{name: getattr(now, name) for name in fields})


def _given(context: click.Context, *sources: ParameterSource) -> set[str]:
    return {name for name in context.params if context.get_parameter_source(name) in sources}


def _field_of(option: str) -> str:
    if option.startswith("oidc_"):
        return "sign_on"
    return {"webhook_url": "webhook", "workspace": "workspaces"}.get(option, option)


def _settings(options: Mapping[str, Any]) -> Settings:
    """Every path is made absolute, since a later start may have another current folder."""
    values: dict[str, Any] = {
        name: value.absolute() if isinstance(value, Path) else value
        for name, value in options.items()
        if name != "detach" and _field_of(name) == name
    }
    values["database"] = _absolute_database(database_location(values["database"], values["state_dir"]))
    return Settings(
        **values,
        workspaces=tuple(folder.absolute() for folder in options["workspace"]),
        webhook=_webhook(options["webhook_url"]),
        sign_on=_sign_on(options),
        agent_token=secret("AGENT_TOKEN"),
        reviewer_token=secret("REVIEWER_TOKEN"),
    )


def _absolute_database(location: str) -> str:
    file = location.removeprefix(_SQLITE_URL)
    if "://" in file or file in ("", ":memory:"):
        return location
    return location.removesuffix(file) + str(Path(file).expanduser().absolute())


def _webhook(url: str | None) -> WebhookTarget | None:
    try:
        return WebhookTarget.parse(url.strip(), secret("WEBHOOK_SECRET")) if url else None
    except StartupError as error:
        raise click.ClickException(str(error)) from None


def _sign_on(options: Mapping[str, Any]) -> SignOnSettings | None:
    if not options["oidc_issuer"]:
        return None
    values = {name.removeprefix("oidc_"): value for name, value in options.items() if "oidc_" in name}
    return SignOnSettings(client_secret=secret("OIDC_CLIENT_SECRET"), **values)
