"""What callers are told about snapshots, and the limits on them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interlock.model.saved_work import UndoReport

GIB = 1 << 30
DAY_SECONDS = 86_400


class SnapshotError(Exception):
    """A snapshot cannot be saved, found or restored. The message says why, and quotes no file's content."""


@dataclass(frozen=True, slots=True)
class Limits:
    snapshot_bytes: int = GIB
    snapshot_files: int = 100_000
    total_bytes: int = 5 * GIB
    count: int = 10_000
    age_seconds: float = 30 * DAY_SECONDS


@dataclass(frozen=True, slots=True)
class Origin:
    """The call that a snapshot is taken for."""

    project: str
    label: str
    """The call in one line, with its secrets masked."""
    session: str = ""
    agent: str = ""


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: str
    taken_at: float
    """Seconds since the epoch."""
    project: str
    label: str
    session: str
    agent: str
    summary: str
    """What it holds, such as "3 files, the index"."""
    size: int
    """The bytes that it holds, some of which other snapshots may share."""
    undoes: str
    """If an undo took this snapshot, the id of the one that it restored."""


@dataclass(frozen=True, slots=True)
class Undo:
    """An undo, as the log is told of it."""

    id: str
    """Also the id of the snapshot that the undo took first."""
    at: float
    snapshot_id: str
    project: str
    label: str
    session: str
    agent: str
    summary: str
    """`project` to `summary` describe the snapshot that was restored."""
    by: str

    def report(self) -> "UndoReport":
        from interlock.model.saved_work import UndoReport  # Listing snapshots need not load msgspec.

        return UndoReport(
            id=self.id,
            snapshot_id=self.snapshot_id,
            project=self.project,
            summary=f"{self.summary}, from before: {self.label}",
            session_id=self.session,
            agent=self.agent,
        )
