"""Sessions and their departures."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec
from sqlalchemy import Connection, bindparam, select, tuple_, update

from interlock.model.decisions import Decision, Scope
from interlock.model.departures import size
from interlock.model.sessions import Session
from interlock.store import decisions as log
from interlock.store.tables import decisions, departures, sessions
from interlock.store.transaction import Transaction

_ID_PREFIX = "dep-"
_BY_IDS = select(sessions).where(sessions.c.id.in_(bindparam("ids", expanding=True)))
_SAVE = update(sessions).where(sessions.c.id == bindparam("session"))
_SHRINK = _SAVE.values(departure_bytes=sessions.c.departure_bytes - bindparam("freed"))
_DEPARTURES = select(*log.COLUMNS).join_from(
    departures, decisions, departures.c.position == decisions.c.position
)
_OPEN = _DEPARTURES.where(
    departures.c.session_id == bindparam("session"), departures.c.ended_at.is_(None)
).order_by(departures.c.position)
_OPEN_FOR_GATE = _OPEN.where(decisions.c.gate == bindparam("gate"))
_BY_POSITION = _DEPARTURES.add_columns(departures.c.ended_at).where(departures.c.position == bindparam("at"))
_BY_REQUESTS = select(departures.c.request_key, departures.c.fingerprint, departures.c.position).where(
    departures.c.request_key.in_(bindparam("keys", expanding=True))
)
_END = update(departures).where(departures.c.position == bindparam("at"))


def get_many(connection: Connection, ids: Collection[str]) -> dict[str, Session]:
    rows = connection.execute(_BY_IDS, {"ids": list(ids)}).all()
    names = Session.__struct_fields__
    found = msgspec.convert([dict(zip(names, row, strict=True)) for row in rows], list[Session])
    return {session.id: session for session in found}


def get(connection: Connection, session_id: str) -> Session | None:
    return get_many(connection, [session_id]).get(session_id)


def newest(connection: Connection, before: tuple[float, str] | None, limit: int) -> list[Session]:
    query = select(sessions).order_by(sessions.c.opened_at.desc(), sessions.c.id.desc()).limit(limit)
    if before:
        query = query.where(tuple_(sessions.c.opened_at, sessions.c.id) < before)
    return msgspec.convert(connection.execute(query).all(), list[Session], from_attributes=True)


def save(tx: Transaction, changed: Iterable[Session]) -> None:
    """Open the sessions that are new, and store the others' `departure_bytes`."""
    tx.insert(sessions, [msgspec.structs.astuple(session) for session in changed], "departure_bytes")


def change(tx: Transaction, session_id: str, values: Mapping[str, object]) -> None:
    if values:
        tx.write(_SAVE, {"session": session_id, **values})


def open_departures(connection: Connection, session_id: str, gate: str | None = None) -> list[Decision]:
    """Oldest first."""
    query = _OPEN if gate is None else _OPEN_FOR_GATE
    return log.from_rows(connection.execute(query, {"session": session_id, "gate": gate}))


def departure_id(position: int) -> str:
    return f"{_ID_PREFIX}{position}"


def departure(connection: Connection, departure_id: str) -> tuple[Decision, bool] | None:
    """A departure, and whether it is still open."""
    number = departure_id.removeprefix(_ID_PREFIX)
    if number == departure_id or not (number.isascii() and number.isdigit() and len(number) < 18):
        return None
    row = connection.execute(_BY_POSITION, {"at": int(number)}).first()
    return (log.from_rows([row])[0], row.ended_at is None) if row else None


def recorded_requests(connection: Connection, keys: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For each request key that is known, its fingerprint and its departure's id."""
    rows = connection.execute(_BY_REQUESTS, {"keys": keys}).all() if keys else ()
    return {key: (fingerprint, departure_id(position)) for key, fingerprint, position in rows}


def add_departures(tx: Transaction, added: Sequence[tuple[Decision, str | None, str | None]]) -> None:
    """Log and open departures, each with its request key and fingerprint. The caller saves their sessions."""
    for position, (entry, _, _) in enumerate(added, tx.head.position + 1):
        entry.subject_id = departure_id(position)
    log.append(tx, (entry for entry, _, _ in added))
    tx.insert(departures, [(e.position, e.session_id, key, content, None) for e, key, content in added])


def end_departures(tx: Transaction, ended: Sequence[Decision]) -> None:
    """End open departures of one session."""
    if ended:
        tx.write(_END, [{"at": entry.position, "ended_at": tx.now} for entry in ended])
        tx.write(_SHRINK, {"session": ended[0].session_id, "freed": sum(map(size, ended))})


def spend_departures(tx: Transaction, used: Iterable[Decision]) -> None:
    end_departures(tx, [entry for entry in used if entry.scope is Scope.ONCE])
