"""`interlock status`."""

from itertools import islice
from textwrap import indent
from typing import Any

import click

from interlock.cli.records import open_records, source_options


@click.command()
@click.argument("session_id", default="")
@click.option(
    "--last", "-n", type=click.IntRange(0), default=5, show_default=True, help="Sessions to show; 0 for all."
)
@click.option("--json", "as_json", is_flag=True, help="One JSON object a session.")
@source_options
def command(session_id: str, last: int, as_json: bool, **source: Any) -> None:
    """Show the newest sessions, or one: phase, sizing, slice and open departures.

    With --address or INTERLOCK_REVIEWER_TOKEN this asks a server. Otherwise it opens the database.
    """
    from interlock.cli.log_view import json_line
    from interlock.model.visible import visible

    with open_records(**source) as records:
        found = records.sessions(session_id)
        sessions = list(islice(found, last or None))
        has_more = next(found, None) is not None
    if session_id and not sessions:
        raise click.ClickException(f"no session has the id `{visible(session_id)}`; see `interlock status`")
    for session in sessions:
        text = f"session {visible(session.session_id)}\n{indent(session.status, '  ')}"
        click.echo(json_line(session) if as_json else text)
    if has_more:
        click.echo(f"These are the newest {last}; `--last 0` shows all.", err=True)
    elif not sessions:
        click.echo("No agent has opened a session yet.", err=True)
