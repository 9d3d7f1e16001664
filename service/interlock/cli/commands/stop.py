"""`interlock stop`."""

from pathlib import Path

import click

from interlock.cli.storage import storage_options


@click.command()
@storage_options
def command(state_dir: Path, database: str | None) -> None:
    """Stop the server that runs in the background.

    Pending prompts are kept. Guarded agents can use no tool until you start a server or a new agent session.
    """
    from interlock.cli.daemon import Daemon

    stopped = Daemon(state_dir).stop()
    click.echo("Interlock has stopped." if stopped else "No Interlock server is running in the background.")
