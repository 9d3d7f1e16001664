"""`interlock token`."""

import re
import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from interlock.cli.storage import existing_database, missing_file, storage_options, with_store

if TYPE_CHECKING:
    from interlock.model.tokens import Token

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 7 * 86_400}
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhdw])")
_LONGEST_LIFETIME_SECONDS = 100 * 365 * 86_400
_POLLS_TO_NOTICE = 3


def _lifetime(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    """The seconds until a token expires, given as a duration or as a date and time."""
    if text is None:
        return None
    if duration := _DURATION.fullmatch(text.strip()):
        seconds = float(duration[1]) * _UNIT_SECONDS[duration[2]]
    else:
        try:
            seconds = datetime.fromisoformat(text.strip()).timestamp() - time.time()
        except (ValueError, OverflowError, OSError):
            raise click.BadParameter(
                "give a duration such as 12h or 90d, or a date such as 2030-01-31"
            ) from None
    if not 0 < seconds <= _LONGEST_LIFETIME_SECONDS:
        raise click.BadParameter("give a time within the next 100 years")
    return seconds


@click.group()
def command() -> None:
    """Make, list and revoke credentials.

    These commands open the database themselves. Running servers follow at once.
    """


@command.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["agent", "reviewer", "auditor"]),
    default="agent",
    show_default=True,
    help="An agent asks, a reviewer answers, and an auditor only reads.",
)
@click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="GROUP",
    help="A group that the holder belongs to, for the policy to name. May be repeated.",
)
@click.option(
    "--owner",
    default="",
    metavar="PERSON",
    help="Whose token it is: the name of their reviewer token, or the name that they sign on with.",
)
@click.option(
    "--expires",
    "lifetime",
    callback=_lifetime,
    metavar="WHEN",
    show_default="never",
    help="A duration such as 12h or 90d, or a date or time such as 2030-01-31.",
)
@storage_options
def new(
    name: str,
    role: str,
    groups: tuple[str, ...],
    owner: str,
    lifetime: float | None,
    state_dir: Path,
    database: str | None,
) -> None:
    """Print a new token. Once there is an agent token, every agent needs one."""
    from interlock.app.credentials import Role, create_token

    if file := missing_file(state_dir, database):
        click.echo(f"Making a new database at {file}. Only a server that uses it knows this token.", err=True)
    names = [group for given in groups for group in given.split(",")]
    token = with_store(
        state_dir, database, lambda store: create_token(store, name, Role(role), names, owner, lifetime)
    )
    _let_servers_notice()
    variable = "INTERLOCK_AGENT_TOKEN" if role == "agent" else "INTERLOCK_REVIEWER_TOKEN"
    click.echo(f"This token is shown only once. Its holder sets it as {variable}.", err=True)
    click.echo(token)


@command.command("list")
@storage_options
def list_(state_dir: Path, database: str | None) -> None:
    """List the stored tokens, by name."""
    from interlock.cli.reading import reading
    from interlock.store import token_views

    with reading(existing_database(state_dir, database)) as read:
        tokens = read(token_views.every)
    rows = [("NAME", "ROLE", "GROUPS", "OWNER", "CREATED", "STATUS"), *map(_row, tokens)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


@command.command()
@click.argument("name")
@storage_options
def revoke(name: str, state_dir: Path, database: str | None) -> None:
    """Revoke a token. Streams that it has open end by their next heartbeat."""
    from interlock.app.credentials import revoke_token

    with_store(state_dir, existing_database(state_dir, database), lambda store: revoke_token(store, name))
    _let_servers_notice()
    click.echo(f"Revoked `{name}`.")


def _row(token: "Token") -> tuple[str, ...]:
    from interlock.model.visible import visible
    from interlock.present.markdown import timestamp

    if token.revoked_at is not None and token.revoked_at != token.expires_at:
        status = f"revoked {timestamp(token.revoked_at)}"
    elif token.expires_at is None:
        status = "live"
    else:
        status = f"{'live until' if token.is_live(time.time()) else 'expired'} {timestamp(token.expires_at)}"
    groups = visible(",".join(token.groups)) or "-"
    return token.name, token.role, groups, visible(token.owner) or "-", timestamp(token.created_at), status


def _let_servers_notice() -> None:
    from interlock.app.credentials import POLL_SECONDS

    time.sleep(_POLLS_TO_NOTICE * POLL_SECONDS)
