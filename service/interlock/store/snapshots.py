"""The list of snapshots that were taken for calls. It is kept apart from the decision log."""

import msgspec
from sqlalchemy import Connection, delete, select, tuple_

from interlock.model.saved_work import SnapshotRecord
from interlock.store.searching import in_project
from interlock.store.tables import snapshots
from interlock.store.transaction import Transaction

_column = snapshots.c


def add(tx: Transaction, record: SnapshotRecord) -> None:
    tx.insert(snapshots, [msgspec.structs.astuple(record)], or_update=("taken_at",))


def page(
    connection: Connection, session_id: str, project: str, before: tuple[float, str] | None, limit: int
) -> list[SnapshotRecord]:
    """Newest first. `before` is the time and the id of the snapshot that ended the page before."""
    query = select(snapshots).order_by(_column.taken_at.desc(), _column.id.desc()).limit(limit)
    if session_id:
        query = query.where(_column.session_id == session_id)
    if project:
        query = query.where(in_project(connection, "project", project))
    if before:
        query = query.where(tuple_(_column.taken_at, _column.id) < before)
    return msgspec.convert(connection.execute(query).all(), list[SnapshotRecord], from_attributes=True)


def prune(tx: Transaction, before: float) -> None:
    tx.write(delete(snapshots).where(_column.taken_at < before))
