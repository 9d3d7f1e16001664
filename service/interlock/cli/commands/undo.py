"""`interlock undo`."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from interlock.cli.storage import state_dir_option
from interlock.model.visible import abridged, visible

if TYPE_CHECKING:
    from interlock.disk.snapshots import Snapshot, Snapshots
    from interlock.disk.snapshots.undo import Outcome
    from interlock.policy.policy import Policy

_MOST_CHANGES_SHOWN = 40
_LONGEST_LABEL = 100


@click.command()
@click.argument("snapshot_id", metavar="[ID]", required=False)
@click.option("--yes", "-y", is_flag=True, help="Restore without asking.")
@click.option(
    "--list", "lists", is_flag=True, help="List this project's snapshots, or all that ID would change."
)
@click.option("--all", "every_project", is_flag=True, help="List the snapshots of every project.")
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=50, show_default=True, help="How many to list."
)
@state_dir_option
def command(
    snapshot_id: str | None, yes: bool, lists: bool, every_project: bool, limit: int, state_dir: Path
) -> None:
    """Bring back what an agent's call deleted or overwrote.

    It restores the latest snapshot of the project around the current folder, or the snapshot whose id starts
    with ID. Whatever it overwrites is saved first, so running it again undoes the undo. It needs no server.
    """
    from interlock.disk.snapshots import SnapshotError, Snapshots

    if every_project and not lists:
        raise click.UsageError("--all goes with --list")
    snapshots = Snapshots(state_dir)
    try:
        if not lists:
            _undo(snapshots, _latest(snapshots) if snapshot_id is None else snapshot_id, yes)
        elif snapshot_id is None:
            _list(snapshots, every_project, limit)
        else:
            _list_changes(snapshots, snapshot_id)
    except SnapshotError as error:
        raise click.ClickException(visible(str(error))) from None


def _list(snapshots: "Snapshots", every_project: bool, limit: int) -> None:
    found = snapshots.list(limit=limit) if every_project else snapshots.around(_current_folder(), limit)
    for snapshot in found:
        project = f"  in {visible(snapshot.project)}" if every_project else ""
        click.echo(f"{snapshot.id}  {_time(snapshot)}  {_label(snapshot)}  ({snapshot.summary}){project}")
    if not found:
        click.echo("There are no snapshots." if every_project else "This project has no snapshots.")


def _list_changes(snapshots: "Snapshots", snapshot_id: str) -> None:
    from interlock.disk.snapshots.undo import preview

    _show(preview(snapshots, snapshot_id, _policy(Path(snapshots.state_dir))), most=None)


def _latest(snapshots: "Snapshots") -> str:
    found = snapshots.around(_current_folder(), limit=1)
    if not found:
        raise click.ClickException("this project has no snapshots; `interlock undo --list --all` shows all")
    if interrupted := snapshots.interrupted_undo(found[0].project):
        click.echo(
            f"The last undo did not finish. To go back instead, run `interlock undo {interrupted.id}`."
        )
        return interrupted.undoes
    return found[0].id


def _undo(snapshots: "Snapshots", snapshot_id: str, yes: bool) -> None:
    from interlock.disk.snapshots.undo import preview, restore

    policy = _policy(Path(snapshots.state_dir))
    planned = preview(snapshots, snapshot_id, policy)
    _show(planned, most=_MOST_CHANGES_SHOWN)
    if planned.changes and not yes:
        _confirm(planned.snapshot)
    outcome = restore(snapshots, planned.snapshot.id, policy, by=_user())
    _show_refused(
        [refusal for refusal in outcome.refused if refusal not in planned.refused], outcome.snapshot
    )
    if outcome.saved_as:
        click.echo(f"Restored. To take this back, run `interlock undo {outcome.saved_as}`.")
    elif not outcome.refused:
        click.echo("Everything is already as it was. `interlock undo --list` shows earlier snapshots.")
    if outcome.refused:
        raise click.ClickException("some of the snapshot was not restored")


def _policy(state_dir: Path) -> "Policy":
    """The built-in policy, since an agent could name a lax one. It also protects the live policy's files."""
    from interlock.cli.start_records import read_last_start
    from interlock.policy.loader import PolicyError
    from interlock.server.policy_file import read_policy

    last_start = read_last_start(state_dir)
    own_paths = [state_dir]
    for file in (os.environ.get("INTERLOCK_POLICY"), last_start and last_start.settings.policy):
        if file:
            own_paths.append(Path(file))
            with suppress(PolicyError):  # A broken policy must not stand in the way of an undo.
                own_paths += map(Path, read_policy(Path(file), ()).source.protected)
    return read_policy(None, own_paths)


def _confirm(snapshot: "Snapshot") -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise click.ClickException(
            f"no terminal to ask on, so nothing was restored; run `interlock undo {snapshot.id} --yes`"
        )
    click.confirm("Restore?", abort=True)


def _show(outcome: "Outcome", most: int | None) -> None:
    snapshot = outcome.snapshot
    click.echo(f"Snapshot {snapshot.id} of {visible(snapshot.project)}")
    click.echo(f"Taken {_time(snapshot)}, before: {_label(snapshot)}")
    # What is overwritten or removed comes first, so that a long list never hides it.
    changes = sorted(outcome.changes, key=lambda change: change.action == "restore")
    for change in changes[:most]:
        click.echo(f"  {change.action:<9}  {_shown(change.subject, snapshot)}")
    if most and len(changes) > most:
        click.echo(f"  and {len(changes) - most:,} more, which `interlock undo {snapshot.id} --list` shows")
    _show_refused(outcome.refused, snapshot)


def _show_refused(refused: list[tuple[str, str]], snapshot: "Snapshot") -> None:
    for path, reason in refused:
        click.echo(f"  {'leave':<9}  {_shown(path, snapshot)}: {reason}")


def _shown(path: str, snapshot: "Snapshot") -> str:
    return visible(path.removeprefix(f"{snapshot.project}/"))


def _label(snapshot: "Snapshot") -> str:
    return abridged(visible(snapshot.label), _LONGEST_LABEL)


def _time(snapshot: "Snapshot") -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(snapshot.taken_at))


def _user() -> str:
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"user {os.getuid()}"


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:  # The mistake to undo may have deleted this very folder.
        if folder := os.environ.get("PWD"):
            return Path(folder)
        raise click.ClickException("the current folder is gone; name a snapshot by its id") from None
