"""Snapshots of what a call would lose, and the undo that puts it back.

Only what listing needs is imported here. Saving loads its parts on first use, and restoring is in `undo`.
"""

from interlock.disk.snapshots.records import Origin, Snapshot, SnapshotError, Undo
from interlock.disk.snapshots.snapshots import Snapshots

__all__ = ["Origin", "Snapshot", "SnapshotError", "Snapshots", "Undo"]
