"""Departures: the grants that agents record for themselves."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from interlock.model.decisions import Decision
from interlock.model.departures import size
from interlock.model.grants import GrantState, Scope
from interlock.store import decisions as log
from interlock.store import grants as stored_grants
from interlock.store.grants import NewGrant
from interlock.store.rows import decisions_in
from interlock.store.tables import decisions, grants, sessions
from interlock.store.transaction import Transaction

_ID_PREFIX = "dep-"
_MOST_POSITION_DIGITS = 17
"""A longer number might not fit in the column."""

_DEPARTURES = (
    select(*log.COLUMNS)
    .join_from(grants, decisions, grants.c.position == decisions.c.position)
    .where(grants.c.prompt_id.is_(None))
)
_OPEN = _DEPARTURES.where(grants.c.session_id == bindparam("session"), stored_grants.IS_OPEN).order_by(
    grants.c.position
)
_OPEN_FOR_GATE = _OPEN.where(decisions.c.gate == bindparam("gate"))
_BY_POSITION = _DEPARTURES.add_columns(grants.c.state).where(grants.c.position == bindparam("at"))
_BY_REQUESTS = select(grants.c.request_key, grants.c.fingerprint, grants.c.position).where(
    grants.c.request_key.in_(bindparam("keys", expanding=True))
)
_SHRINK_SESSION = (
    update(sessions)
    .where(sessions.c.id == bindparam("session"))
    .values(departure_bytes=sessions.c.departure_bytes - bindparam("freed"))
)


class RecordedRequest(NamedTuple):
    fingerprint: str
    departure_id: str


def open_in(connection: Connection, session_id: str, gate: str | None = None) -> list[Decision]:
    """A session's open departures, oldest first."""
    query = _OPEN if gate is None else _OPEN_FOR_GATE
    return decisions_in(connection.execute(query, {"session": session_id, "gate": gate}))


def get(connection: Connection, departure_id: str) -> Decision | None:
    """A departure, with its `grant_state`."""
    number = departure_id.removeprefix(_ID_PREFIX)
    is_number = number.isascii() and number.isdigit() and len(number) <= _MOST_POSITION_DIGITS
    if number == departure_id or not is_number:
        return None
    row = connection.execute(_BY_POSITION, {"at": int(number)}).first()
    if row is None:
        return None
    (departure,) = decisions_in([row])
    departure.grant_state = GrantState(row.state)
    return departure


def recorded_requests(connection: Connection, keys: Sequence[str]) -> dict[str, RecordedRequest]:
    """What each request key that is known led to."""
    rows = connection.execute(_BY_REQUESTS, {"keys": keys}).all() if keys else ()
    return {key: RecordedRequest(fingerprint, _id_at(position)) for key, fingerprint, position in rows}


def add(tx: Transaction, added: Sequence[NewGrant]) -> None:
    """Log and open departures. The caller saves their sessions."""
    for position, departure in enumerate(added, tx.head.position + 1):
        departure.entry.subject_id = _id_at(position)
    log.append(tx, (departure.entry for departure in added))
    stored_grants.add(tx, added)


def end(tx: Transaction, ended: Sequence[Decision], state: GrantState) -> None:
    """End open departures of one session."""
    if ended:
        stored_grants.end(tx, [entry.position for entry in ended], state)
        tx.write(_SHRINK_SESSION, {"session": ended[0].session_id, "freed": sum(map(size, ended))})


def use(tx: Transaction, used: Iterable[Decision]) -> None:
    end(tx, [entry for entry in used if entry.scope is Scope.ONCE], GrantState.USED)


def _id_at(position: int) -> str:
    return f"{_ID_PREFIX}{position}"
