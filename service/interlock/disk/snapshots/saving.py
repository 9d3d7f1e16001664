"""From a stake to a snapshot."""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from interlock.disk.snapshots import database as tables
from interlock.disk.snapshots.draft import Draft
from interlock.disk.snapshots.files import Survey, read_entries, real_location
from interlock.disk.snapshots.manifest import Entry, Kind, Manifest
from interlock.disk.snapshots.records import Origin, Snapshot, SnapshotError
from interlock.disk.snapshots.repositories import save_repository
from interlock.disk.snapshots.snapshots import Snapshots
from interlock.model.stakes import Stake


def save(snapshots: Snapshots, stake: Stake, origin: Origin) -> Snapshot:
    found = survey(snapshots, stake)
    with tables.connect(snapshots.path) as database, drafting(snapshots, database, origin) as draft:
        require_room(snapshots, found.size)
        entries = read_entries(found, draft)
        present = (path for path, entry in entries.items() if entry.kind is not Kind.ABSENT)
        parents = _parents(present, os.path.realpath(origin.project))
        repositories = tuple(save_repository(each, draft) for each in stake.repositories)
        return draft.finish(Manifest(parents | entries, repositories))


def survey(snapshots: Snapshots, stake: Stake) -> Survey:
    state_dir = os.path.realpath(snapshots.state_dir)
    left_out = [state_dir, *map(real_location, stake.left_out)]
    found = Survey(snapshots.limits, left_out, skips_unreadable=not stake.is_certain)
    for path in stake.paths:
        if not os.path.isabs(path) or "\0" in path:
            raise SnapshotError(f"{path!r} is not an absolute path")
        location = real_location(path)
        if location.startswith(state_dir + "/"):
            raise SnapshotError(f"{path} is in Interlock's own state folder, which no snapshot holds")
        try:
            found.add_tree(location)
        except OSError as error:
            raise SnapshotError(f"{error.filename}: {error.strerror}") from error
    return found


@contextmanager
def drafting(
    snapshots: Snapshots, database: sqlite3.Connection, origin: Origin, undoes: str = ""
) -> Iterator[Draft]:
    draft = Draft(database, snapshots.limits, origin, undoes)
    try:
        yield draft
    except BaseException:
        draft.discard()
        raise


def require_room(snapshots: Snapshots, size: int) -> None:
    free = shutil.disk_usage(snapshots.state_dir).free
    if free < size:
        raise SnapshotError(
            f"the disk of {snapshots.state_dir} is full: {size:,} bytes are needed and {free:,} are free"
        )


def _parents(paths: Iterable[str], project: str) -> dict[str, Entry]:
    """The folders between the project and each path. An undo puts them back, whatever has replaced them."""
    parents: dict[str, Entry] = {}
    for path in paths:
        folder = os.path.dirname(path)
        while folder.startswith(project + "/") and folder not in parents:
            parents[folder] = Entry(Kind.PARENT)
            folder = os.path.dirname(folder)
    return parents
