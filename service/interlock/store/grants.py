"""Grants: the state of each approval and departure."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import bindparam, func, select, update

from interlock.model.decisions import Decision
from interlock.model.grants import Grant, GrantState, Scope
from interlock.store.rows import grant_in
from interlock.store.tables import grants
from interlock.store.transaction import Transaction

_column = grants.c
COLUMNS = [_column[name] for name in Grant.__struct_fields__]
IS_OPEN = _column.ended_at.is_(None)

_CAN_EXPIRE = IS_OPEN & _column.expires_at.is_not(None)
NEXT_EXPIRY = select(func.min(_column.expires_at)).where(_CAN_EXPIRE).scalar_subquery()
_EXPIRING = select(*COLUMNS).where(_CAN_EXPIRE)
_CHANGE = update(grants).where(_column.position == bindparam("at"))


class NewGrant(NamedTuple):
    """A grant to open. Its entry is already in the log."""

    entry: Decision
    expires_at: float | None = None
    prompt_id: str | None = None
    holder: str | None = None
    request_key: str | None = None
    fingerprint: str | None = None


def add(tx: Transaction, added: Iterable[NewGrant]) -> None:
    # INVARIANT: the table's columns are in the order of these values.
    rows = [
        (entry.position, entry.session_id, entry.scope, GrantState.OPEN, tx.now, 0, None, *rest)
        for entry, *rest in added
    ]
    tx.insert(grants, rows)


def use(tx: Transaction, grant: Grant) -> Grant:
    """Count a use, which ends a grant that was for one."""
    used = msgspec.structs.replace(grant, uses=grant.uses + 1)
    if grant.scope is not Scope.ONCE:
        tx.update(grants, grant.position, {"uses": used.uses})
        return used
    tx.update(grants, grant.position, {"uses": used.uses, "state": GrantState.USED, "ended_at": tx.now})
    return msgspec.structs.replace(used, state=GrantState.USED)


def end(tx: Transaction, positions: Sequence[int], state: GrantState) -> None:
    if positions:
        tx.write(_CHANGE, [{"at": position, "state": state, "ended_at": tx.now} for position in positions])


def end_lapsed(tx: Transaction) -> None:
    """Store each lapse, so that no change of the clock can bring the grant back."""
    expiring = map(grant_in, tx.connection.execute(_EXPIRING))
    end(tx, [grant.position for grant in expiring if not grant.is_usable(tx.now)], GrantState.LAPSED)


def move_back(tx: Transaction, seconds: float) -> None:
    """Restate the times of the grants that can still expire, for a clock that was set back."""
    earlier = {"granted_at": _column.granted_at - seconds, "expires_at": _column.expires_at - seconds}
    tx.write(update(grants).where(_CAN_EXPIRE).values(earlier))
