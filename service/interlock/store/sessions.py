"""Sessions."""

from collections.abc import Collection, Iterable, Mapping

import msgspec
from sqlalchemy import Connection, bindparam, select, tuple_, update

from interlock.model.sessions import Session
from interlock.store import searching
from interlock.store.tables import sessions
from interlock.store.transaction import Transaction

_column = sessions.c
_BY_IDS = select(sessions).where(_column.id.in_(bindparam("ids", expanding=True)))
_CHANGE = update(sessions).where(_column.id == bindparam("session"))
_CHANGED_BY_ACTIVITY = ("departure_bytes", "agent", "project", "branch", "last_active_at")


def get_many(connection: Connection, ids: Collection[str]) -> dict[str, Session]:
    rows = connection.execute(_BY_IDS, {"ids": list(ids)}).all()
    names = Session.__struct_fields__
    found = msgspec.convert([dict(zip(names, row, strict=True)) for row in rows], list[Session])
    return {session.id: session for session in found}


def get(connection: Connection, session_id: str) -> Session | None:
    return get_many(connection, [session_id]).get(session_id)


def latest_active(
    connection: Connection, search: str, before: tuple[float, str] | None, limit: int
) -> list[Session]:
    """`before` is the last activity and the id of the session that ended the page before."""
    query = select(sessions).order_by(_column.last_active_at.desc(), _column.id.desc()).limit(limit)
    if before:
        query = query.where(tuple_(_column.last_active_at, _column.id) < before)
    if search:
        searched = (_column.id, _column.agent, _column.project, _column.owner)
        query = query.where(searching.contains(connection, searched, search))
    return msgspec.convert(connection.execute(query).all(), list[Session], from_attributes=True)


def save(tx: Transaction, changed: Iterable[Session]) -> None:
    """Open the sessions that are new, and store what activity changes in the others."""
    tx.insert(sessions, [msgspec.structs.astuple(session) for session in changed], _CHANGED_BY_ACTIVITY)


def change(tx: Transaction, session_id: str, values: Mapping[str, object]) -> None:
    if values:
        tx.write(_CHANGE, {"session": session_id, **values})
