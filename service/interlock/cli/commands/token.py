"""`interlock token`."""

import time
from pathlib import Path

import click

from interlock.cli.storage import existing_database, missing_file, storage_options, with_store


@click.group()
def command() -> None:
    """Make, list and revoke credentials.

    These commands open the database themselves. Running servers follow at once.
    """


@command.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["agent", "reviewer"]),
    default="agent",
    show_default=True,
    help="An agent asks; a reviewer answers.",
)
@storage_options
def new(name: str, role: str, state_dir: Path, database: str | None) -> None:
    """Print a new token. Once there is an agent token, every agent needs one."""
    from interlock.app.credentials import Role, create_token

    if file := missing_file(state_dir, database):
        click.echo(f"Making a new database at {file}. Only a server that uses it knows this token.", err=True)
    token = with_store(state_dir, database, lambda store: create_token(store, name, Role(role)))
    _let_servers_notice()
    click.echo(
        f"This token is shown only once. Its holder sets it as INTERLOCK_{role.upper()}_TOKEN.", err=True
    )
    click.echo(token)


@command.command("list")
@storage_options
def list_(state_dir: Path, database: str | None) -> None:
    """List the stored tokens, by name."""
    from interlock.app.credentials import list_tokens
    from interlock.present.markdown import timestamp

    rows = [
        (
            t.name,
            t.role,
            timestamp(t.created_at),
            f"revoked {timestamp(t.revoked_at)}" if t.revoked_at else "live",
        )
        for t in with_store(state_dir, existing_database(state_dir, database), list_tokens)
    ]
    width = max(len(row[0]) for row in [("NAME",), *rows])
    for name, role, created, status in [("NAME", "ROLE", "CREATED", "STATUS"), *rows]:
        click.echo(f"{name:{width}}  {role:8}  {created:20}  {status}")


@command.command()
@click.argument("name")
@storage_options
def revoke(name: str, state_dir: Path, database: str | None) -> None:
    """Revoke a token. Streams that it has open end by their next heartbeat."""
    from interlock.app.credentials import revoke_token

    with_store(state_dir, existing_database(state_dir, database), lambda store: revoke_token(store, name))
    _let_servers_notice()
    click.echo(f"Revoked `{name}`.")


def _let_servers_notice() -> None:
    from interlock.app.credentials import POLL_SECONDS

    time.sleep(3 * POLL_SECONDS)
