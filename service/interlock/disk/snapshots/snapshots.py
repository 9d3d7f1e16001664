"""The snapshots in one state folder."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from interlock.disk.snapshots import database as tables
from interlock.disk.snapshots.projects import projects_around
from interlock.disk.snapshots.records import Limits, Origin, Snapshot, SnapshotError, Undo

if TYPE_CHECKING:
    from interlock.model.stakes import Stake

_SELECT = """SELECT id, taken_at, project, label, session, agent, summary, size, undoes
             FROM snapshots WHERE state != 'saving'"""


class Snapshots:
    """Every method blocks, and may be called from several threads and processes at once."""

    def __init__(self, state_dir: Path | str, limits: Limits | None = None) -> None:
        self.state_dir = os.path.abspath(state_dir)
        self.path = os.path.join(self.state_dir, "snapshots", "snapshots.db")
        self.limits = limits or Limits()

    def save(self, stake: "Stake", origin: Origin) -> Snapshot:
        """Save what is at stake. It is durable once this returns."""
        from interlock.disk.snapshots.saving import save

        return save(self, stake, origin)

    def check(self, stake: "Stake") -> None:
        """Raise what `save` would if the files are too many or too large. Nothing is read or written."""
        from interlock.disk.snapshots.saving import survey

        survey(self, stake)

    def get(self, id_prefix: str) -> Snapshot:
        prefix = id_prefix.strip().lower()
        is_hex = bool(prefix) and not prefix.strip("0123456789abcdef")
        found = self._select("AND id GLOB ? LIMIT 2", [f"{prefix}*"]) if is_hex else []
        if not found:
            raise SnapshotError(f"there is no snapshot `{id_prefix}`; `interlock undo --list` shows the ids")
        if len(found) > 1:
            raise SnapshotError(f"several snapshots start with `{id_prefix}`; give more of the id")
        return found[0]

    def around(self, folder: Path, limit: int) -> list[Snapshot]:
        """The latest snapshots of the project around `folder`, newest first."""
        known = [os.fsdecode(project) for (project,) in self._query("SELECT DISTINCT project FROM snapshots")]
        projects = [os.fsencode(project) for project in projects_around(folder.resolve(), known)]
        condition = f"AND project IN ({', '.join('?' * len(projects))}) ORDER BY place DESC LIMIT ?"
        return self._select(condition, [*projects, limit])

    def interrupted_undo(self, project: str) -> Snapshot | None:
        """The project's latest snapshot, if it was taken by an undo that did not reach its end."""
        latest = self.list(project, limit=1)
        if latest and self._select("AND id = ? AND state = 'undoing'", [latest[0].id]):
            return latest[0]
        return None

    def unlogged_undos(self) -> list[Undo]:
        """The undos that the log has yet to be told of, oldest first."""
        rows = self._query("SELECT body FROM unlogged_undos ORDER BY rowid")
        return [Undo(**json.loads(body)) for (body,) in rows]

    def mark_logged(self, undo_id: str) -> None:
        self._query("DELETE FROM unlogged_undos WHERE id = ?", [undo_id])

    def prune(self) -> None:
        """Apply the limits. Each save does so too."""
        if os.path.exists(self.path):
            with tables.connect(self.path) as database, tables.transaction(database):
                tables.prune(database, self.limits)

    def _select(self, condition: str, values: Sequence[object]) -> list[Snapshot]:
        return [
            Snapshot(snapshot_id, taken_at, os.fsdecode(project), *rest)
            for snapshot_id, taken_at, project, *rest in self._query(f"{_SELECT} {condition}", values)
        ]

    def _query(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        if not os.path.exists(self.path):
            return []
        with tables.connect(self.path) as database:
            return database.execute(statement, values).fetchall()

    def list(self, project: str | None = None, limit: int = 50, before: str | None = None) -> list[Snapshot]:
        """The latest snapshots, newest first. `before` is the id of the last one on the previous page."""
        conditions = []
        values: list[object] = []
        if project:
            conditions.append("AND project = ?")
            values.append(os.fsencode(os.path.realpath(project)))
        if before:
            conditions.append("AND place < (SELECT place FROM snapshots WHERE id = ?)")
            values.append(before)
        return self._select(f"{' '.join(conditions)} ORDER BY place DESC LIMIT ?", [*values, limit])
