"""`interlock backup`."""

from pathlib import Path

import click

from interlock.cli.storage import database_errors, existing_database, storage_options


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@storage_options
def command(file: Path, state_dir: Path, database: str | None) -> None:
    """Copy the database to a new FILE. The server can go on running.

    FILE is a SQLite file whichever engine the database is on. It holds the log, sessions, prompts and
    tokens' digests, but neither the policy nor the snapshots for undo.
    """
    from interlock.app.backups import back_up

    with database_errors():
        log = back_up(existing_database(state_dir, database), file.absolute())
    if log.problem:
        raise click.ClickException(
            f"{file} was written, but the log that it copies is damaged: {log.problem}"
        )
    click.echo(f"Wrote {file}. Its log is intact up to entry {log.entries:,}, whose hash is {log.hash}")
