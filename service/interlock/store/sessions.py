"""Sessions."""

from collections.abc import Collection, Iterable, Mapping

import msgspec
from sqlalchemy import Connection, bindparam, select

from interlock.model.sessions import Session
from interlock.store.rows import sessions_in
from interlock.store.tables import sessions
from interlock.store.transaction import Transaction

_column = sessions.c
_BY_IDS = select(sessions).where(_column.id.in_(bindparam("ids", expanding=True)))
_CHANGED_BY_ACTIVITY = ("departure_bytes", "agent", "project", "branch", "last_active_at")


def get_many(connection: Connection, ids: Collection[str]) -> dict[str, Session]:
    found = sessions_in(connection.execute(_BY_IDS, {"ids": list(ids)}))
    return {session.id: session for session in found}


def get(connection: Connection, session_id: str) -> Session | None:
    return get_many(connection, [session_id]).get(session_id)


def save(tx: Transaction, changed: Iterable[Session]) -> None:
    """Open the sessions that are new, and store what activity changes in the others."""
    tx.insert(sessions, [msgspec.structs.astuple(session) for session in changed], _CHANGED_BY_ACTIVITY)


def change(tx: Transaction, session_id: str, values: Mapping[str, object]) -> None:
    if values:
        tx.update(sessions, session_id, values)
