"""`interlock log`."""

from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from interlock.cli.records import open_records, source_options
from interlock.cli.storage import existing_database, storage_options, with_store


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"`{text}` is not a time; write 2027-01-31 or 2027-01-31T09:30Z") from None


@click.group(invoke_without_command=True)
@click.option("--session", default="", help="Only this session's entries.")
@click.option("--gate", default="", help="Only this gate's entries.")
@click.option("--tier", type=click.Choice(["hard", "soft", "deny"]), help="Only this tier's entries.")
@click.option("--since", type=_moment, metavar="TIME", help="From this date or time, UTC unless it says.")
@click.option("--until", type=_moment, metavar="TIME", help="Before this date or time.")
@click.option(
    "--last",
    "-n",
    type=click.IntRange(0),
    show_default="50 on a terminal, otherwise all",
    help="Only the newest so many; 0 for all.",
)
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
@click.option("--follow", "-f", is_flag=True, help="Go on to show entries as they are added.")
@source_options
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Show the decision log, oldest first.

    With --address or INTERLOCK_REVIEWER_TOKEN this asks a server. Otherwise it opens the database.
    """
    if not context.invoked_subcommand:
        with suppress(KeyboardInterrupt):
            _show(**options)
    elif any(context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in options):
        raise click.UsageError(f"put the options after `{context.invoked_subcommand}`")


def _show(
    session: str,
    gate: str,
    tier: str | None,
    since: datetime | None,
    until: datetime | None,
    last: int | None,
    as_json: bool,
    follow: bool,
    **source: Any,
) -> None:
    from rich.console import Console

    from interlock.cli import log_view
    from interlock_client.v1.gates_pb2 import Tier
    from interlock_client.v1.review_pb2 import ListDecisionsRequest

    query = ListDecisionsRequest(session_id=session, gate=gate)
    if tier:
        query.tier = Tier.Value(f"TIER_{tier.upper()}")
    for bound, moment in ((query.since, since), (query.until, until)):
        if moment:
            bound.FromDatetime(moment)
    console, shown = Console(), 0
    limit = 50 * (console.is_terminal and not as_json) if last is None else last
    with open_records(**source) as records:
        for entries in filter(None, log_view.batches(records, query, limit, follow)):
            if as_json:
                click.echo("\n".join(map(log_view.json_line, entries)))
            else:
                log_view.show(console, entries, header=not shown)
            shown += len(entries)
    if not (shown or as_json):
        click.echo("No decisions match.", err=True)
    elif last is None and 0 < limit == shown:
        click.echo(f"These are the newest {shown}; `--last 0` shows all.", err=True)


@command.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--session", "sessions", multiple=True, help="Only this session's entries. May be repeated.")
@source_options
def export(folder: Path, sessions: tuple[str, ...], **source: Any) -> None:
    """Add departures and approvals to DIR/YYYY-MM.md.

    DIR is usually docs/decisions. Only what is missing is added, and nothing there is changed.
    """
    from interlock.cli.log_view import entries_around
    from interlock.cli.monthly_files import add_missing
    from interlock_client.v1 import review_pb2 as pb

    kinds, total = (pb.DECISION_KIND_DEPARTURE, pb.DECISION_KIND_APPROVAL), 0
    with open_records(**source) as records:
        kept = (entry for entry in entries_around(records, sessions) if entry.kind in kinds)
        for month, entries in groupby(kept, lambda entry: entry.recorded_at.ToDatetime().strftime("%Y-%m")):
            file = folder / f"{month}.md"
            try:
                added = add_missing(
                    file,
                    [(entry.markdown, not sessions or entry.session_id in sessions) for entry in entries],
                )
            except UnicodeDecodeError:
                raise click.ClickException(f"{file} is not UTF-8; save it as UTF-8") from None
            except OSError as error:
                raise click.ClickException(f"{file}: {error.strerror}") from None
            if added:
                click.echo(f"{file}: added {added:,} {'entry' if added == 1 else 'entries'}")
            total += added
    if not total:
        click.echo("Nothing new to add.")


@command.command()
@storage_options
def verify(state_dir: Path, database: str | None) -> None:
    """Check the log's hash chain, in the database itself.

    Keep the hash that this prints elsewhere: it would expose a rewrite of the whole chain.
    """
    from interlock.app.log import DecisionLog

    location = existing_database(state_dir, database)
    result = with_store(state_dir, location, lambda store: DecisionLog(store).verify())
    entries = f"{result.entries:,} {'entry' if result.entries == 1 else 'entries'}"
    if result.problem:
        raise click.ClickException(f"{result.problem}; the chain holds for the first {entries}")
    click.echo(f"The log is intact: {entries}, ending in hash {result.hash}")
