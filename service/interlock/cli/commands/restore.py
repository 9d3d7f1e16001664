"""`interlock restore`."""

from pathlib import Path

import click

from interlock.cli.storage import database_errors, existing_database, storage_options
from interlock.server.settings import database_location


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False)
@click.option("--in-place", is_flag=True, help="Take no FILE: other tools have restored the database.")
@storage_options
def command(file: Path | None, in_place: bool, state_dir: Path, database: str | None) -> None:
    """Restore a FILE from `interlock backup`. Stop the server first.

    A SQLite database is set aside, not erased; a Postgres one must be new. Approvals that were unused at the
    backup are ended, since they may have been spent after it.
    """
    from interlock.app import backups

    if in_place == (file is not None):
        raise click.UsageError("give either a FILE or --in-place")
    with database_errors():
        if file is None:
            result = backups.settle_restored(existing_database(state_dir, database))
        else:
            result = backups.restore(database_location(database, state_dir), file)
    if result.set_aside:
        click.echo(f"The database that was there is now {result.set_aside}.")
    click.echo(f"Unused approvals and departures that were ended: {result.ended_grants:,}.")
    if result.log.problem:
        raise click.ClickException(f"the log is damaged: {result.log.problem}")
    click.echo(f"Restored. The log is intact up to entry {result.log.entries:,}.")
