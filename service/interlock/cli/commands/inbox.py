"""`interlock inbox`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from interlock.cli.remote import servers_inbox
from interlock.cli.storage import existing_database, missing_file, storage_options, with_store
from interlock.server.noted_addresses import INBOX, read_note
from interlock.server.settings import parse_public_url

if TYPE_CHECKING:
    from interlock.store.store import Store


@click.command()
@click.option("--open", "launch", is_flag=True, help="Open the link in a browser instead of printing it.")
@click.option("--as", "name", default="", metavar="NAME", help="The reviewer or auditor token to sign in as.")
@click.option(
    "--public-url",
    type=parse_public_url,
    metavar="URL",
    envvar="INTERLOCK_PUBLIC_URL",
    show_envvar=True,
    show_default="where the last server here listened",
    help="Where browsers reach the inbox.",
)
@storage_options
def command(launch: bool, name: str, public_url: str | None, state_dir: Path, database: str | None) -> None:
    """Print a fresh link that signs a browser in to the inbox.

    This command opens the database itself. The link stands for INTERLOCK_REVIEWER_TOKEN, or else for
    the oldest live reviewer token. Away from the server, it prints where to sign in.
    """
    from interlock.app.sign_ins import LINK_MINUTES, Link, SignIns

    if not database and missing_file(state_dir, None) and (elsewhere := public_url or servers_inbox()):
        _show(elsewhere, launch, "The server's database is not on this machine, so sign in here.")
        return
    location = existing_database(state_dir, database)
    url = public_url or read_note(state_dir, INBOX)
    if not url:
        raise click.ClickException("the inbox's address is not known here; give --public-url")
    token = os.environ.get("INTERLOCK_REVIEWER_TOKEN", "").strip()

    async def new_link(store: "Store") -> Link:
        return await SignIns.beside_server(store, token).new_link(token, name)

    link = with_store(state_dir, location, new_link)
    note = f"This link signs in as `{link.reviewer}`, once, within {LINK_MINUTES} minutes."
    _show(link.at(url), launch, note)


def _show(url: str, launch: bool, note: str) -> None:
    import webbrowser

    if not (launch and webbrowser.open(url)):
        click.echo(note, err=True)
        click.echo(url)
