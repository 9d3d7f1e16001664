"""`interlock status`."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import click

from interlock.cli.records import Records, SessionStatus, json_line, open_records, source_options

_NEVER_REPORTED = ("Jev: unknown", "last push: never")
"""Most agents report neither, so these lines would say nothing, or what is not so."""


@click.command()
@click.argument("session_id", default="")
@click.option(
    "--search", default="", help="Only sessions with this in their id, agent, project or requester."
)
@click.option(
    "--last", "-n", type=click.IntRange(0), default=5, show_default=True, help="Sessions to show; 0 for all."
)
@click.option("--json", "as_json", is_flag=True, help="One JSON object a session.")
@source_options
def command(session_id: str, search: str, last: int, as_json: bool, **source: Any) -> None:
    """Show the sessions that were last active, or one: who and where, its phase, and what is open.

    SESSION_ID may be only the start of an id.
    With --address or INTERLOCK_REVIEWER_TOKEN this asks a server. Otherwise it opens the database.
    """
    from interlock.model.visible import visible

    with open_records(**source) as records:
        found = _with_id(records, session_id) if session_id else records.sessions(search=search)
        sessions = list(islice(found, last or None))
        has_more = next(found, None) is not None
    if session_id and not sessions:
        raise click.ClickException(f"no session has the id `{visible(session_id)}`; see `interlock status`")
    for session in sessions:
        click.echo(json_line(session.message()) if as_json else _text(session))
    if has_more:
        click.echo(f"These are the newest {last}; `--last 0` shows all.", err=True)
    elif not sessions:
        click.echo("No session matches." if search else "No agent has opened a session yet.", err=True)


def _with_id(records: Records, session_id: str) -> Iterator[SessionStatus]:
    if exact := list(records.sessions(session_id)):
        return iter(exact)
    return (
        each for each in records.sessions(search=session_id) if each.origin.session_id.startswith(session_id)
    )


def _text(session: SessionStatus) -> str:
    from interlock.cli.log_lines import local_time

    origin = session.origin
    known = {"agent": origin.agent, "project": origin.project, "requester": origin.requester}
    lines = [line for line in session.status.split("\n") if line not in _NEVER_REPORTED]
    # Who and where go with the session's other facts, before the counts of what is open.
    counts_at = next((at for at, line in enumerate(lines) if line.startswith("unused approvals:")), 0)
    lines[counts_at:counts_at] = [
        *(f"{name}: {value}" for name, value in known.items() if value),
        f"last active: {local_time(session.last_active_at)}",
    ]
    return "\n  ".join([f"session {origin.session}", *lines])
