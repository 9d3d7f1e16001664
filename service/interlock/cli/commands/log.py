"""`interlock log`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from interlock.cli.records import json_line, open_records, source_options
from interlock.cli.storage import existing_database, storage_options, with_store

if TYPE_CHECKING:
    from interlock.model.decisions import Decision, DecisionKind

_LAST_ON_A_TERMINAL = 50


def _start(text: str) -> float:
    """A date or a time with no zone is in this machine's."""
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise ValueError(f"`{text}` is not a time; write 2027-01-31 or 2027-01-31T09:30Z") from None


def _end(text: str) -> float:
    """A date means the whole of that day."""
    try:
        next_day = date.fromisoformat(text) + timedelta(days=1)
        return datetime.combine(next_day, time()).timestamp()
    except (ValueError, OverflowError):
        return _start(text)


def _kind(text: str) -> "DecisionKind":
    from interlock.model.decisions import DecisionKind
    from interlock.present.log_view import KIND_LABELS

    for kind, label in KIND_LABELS.items():
        if text.lower() in (kind, label.lower()):
            return kind
    raise ValueError(f"`{text}` is not a kind; write one of {', '.join(DecisionKind)}")


@click.group(invoke_without_command=True)
@click.option("--project", default="", help="Only the project with this path or name.")
@click.option("--session", default="", help="Only the session whose id is, or starts with, this.")
@click.option(
    "--kind",
    "kinds",
    type=_kind,
    multiple=True,
    metavar="KIND",
    help="Only this kind, such as approval. May be repeated.",
)
@click.option("--search", default="", help="Only where this text is in the call, a reason, a name or an id.")
@click.option("--gate", default="", help="Only this gate.")
@click.option("--tier", type=click.Choice(["hard", "soft", "deny"]), help="Only this tier.")
@click.option("--since", type=_start, metavar="TIME", help="From this date or time, local unless it says.")
@click.option("--until", type=_end, metavar="TIME", help="To the end of this date, or before this time.")
@click.option(
    "--last",
    "-n",
    type=click.IntRange(0),
    show_default=f"{_LAST_ON_A_TERMINAL} on a terminal, otherwise all",
    help="Only the newest so many; 0 for all.",
)
@click.option("--full", is_flag=True, help="On a terminal, show long commands whole, and every detail.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object for each gate of each decision.")
@click.option("--follow", "-f", is_flag=True, help="Go on to show decisions as they are made.")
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
    last: int | None,
    full: bool,
    as_json: bool,
    follow: bool,
    address: str,
    state_dir: Path,
    database: str | None,
    **filters: Any,
) -> None:
    from interlock.cli.log_lines import LogPrinter
    from interlock.cli.log_pages import LogReader
    from interlock.model.decisions import LogFilter
    from interlock.model.gates import Tier

    tier = filters.pop("tier")
    where = LogFilter(session_id=filters.pop("session"), tier=Tier(tier) if tier else None, **filters)
    is_cut_short = last is None and sys.stdout.isatty() and not as_json
    limit = _LAST_ON_A_TERMINAL if is_cut_short else last
    printer = LogPrinter(is_full=full)
    show = _show_json if as_json else printer.show
    with open_records(address, state_dir, database) as records:
        reader = LogReader(records, where)
        if not limit:
            show(reader.unread())
        else:
            show(reader.last_entries(limit) if as_json else reader.last_decisions(limit))
        if follow:
            for entries in reader.follow():
                show(entries)
    if not (printer.count or as_json):
        click.echo("No decisions match.", err=True)
    elif is_cut_short and printer.count == limit:
        click.echo(f"These are the newest {limit}; `--last 0` shows all.", err=True)


def _show_json(entries: Iterable["Decision"]) -> None:
    from interlock.rpc import messages

    for entry in entries:
        sys.stdout.write(f"{json_line(messages.decision(entry))}\n")
    sys.stdout.flush()


@command.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--session", "sessions", multiple=True, help="Only this session's entries. May be repeated.")
@source_options
def export(folder: Path, sessions: tuple[str, ...], **source: Any) -> None:
    """Add departures and approvals to DIR/YYYY-MM.md.

    DIR is usually docs/decisions. Only what is missing is added, and nothing there is changed.
    """
    from interlock.cli.log_pages import entries_around

    with open_records(**source) as records:
        total = sum(_export_months(folder, entries_around(records, sessions), sessions))
    if not total:
        click.echo("Nothing new to add.")


def _export_months(folder: Path, entries: Iterable["Decision"], sessions: tuple[str, ...]) -> Iterator[int]:
    """Yields how many entries were added to each month's file."""
    from interlock.cli.monthly_files import add_missing
    from interlock.model.decisions import DecisionKind
    from interlock.present import markdown

    kept = (entry for entry in entries if entry.kind in (DecisionKind.DEPARTURE, DecisionKind.APPROVAL))
    for month, of_month in groupby(kept, markdown.month_of):
        file = folder / f"{month}.md"
        texts = [(markdown.render(entry), not sessions or entry.session_id in sessions) for entry in of_month]
        try:
            added = add_missing(file, texts)
        except UnicodeDecodeError:
            raise click.ClickException(f"{file} is not UTF-8; save it as UTF-8") from None
        except OSError as error:
            raise click.ClickException(f"{file}: {error.strerror}") from None
        if added:
            click.echo(f"{file}: added {added:,} {'entry' if added == 1 else 'entries'}")
        yield added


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
