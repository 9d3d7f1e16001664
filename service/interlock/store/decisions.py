"""The append-only, hash-chained decision log."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Integer, Row, cast, func, select, text

from interlock.model.decisions import FIRST_HASH, Decision, DecisionKind, base_gate, chain_hash
from interlock.model.gates import Tier
from interlock.store.tables import decisions, head, tallies
from interlock.store.transaction import Transaction

_DAY = 86_400
_PAGE_CHARACTERS = 250_000
"""With each entry's Markdown, this keeps a page under the 4 MiB that gRPC clients accept."""
COLUMNS = [decisions.c[name] for name in Decision.__struct_fields__]
_TALLY = text(
    "INSERT INTO tallies (day, gate, tier, kind, entries, first_position, last_position)"
    " VALUES (:day, :gate, :tier, :kind, :entries, :first, :last)"
    " ON CONFLICT (day, gate, tier, kind) DO UPDATE"
    " SET entries = tallies.entries + excluded.entries, last_position = excluded.last_position"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class LogFilter:
    """An unset field matches everything."""

    session_id: str = ""
    gate: str = ""
    """Without a qualifier, it matches the gate with any."""
    tier: Tier | None = None
    since: float | None = None
    until: float | None = None


@dataclass(frozen=True, slots=True)
class DailyCount:
    day: date
    gate: str
    kind: DecisionKind
    entries: int


@dataclass(frozen=True, slots=True)
class Verification:
    entries: int
    """How many entries, from the first, are sound."""
    hash: str
    """The hash of the last sound one. A copy kept elsewhere would expose a rewrite of the whole chain."""
    problem: str = ""


def append(tx: Transaction, entries: Iterable[Decision]) -> None:
    """Give each entry its position, time and hash, and store it."""
    rows, sums = [], dict[tuple[str, str, str], list[int]]()
    for entry in entries:
        entry.position = tx.head.position = tx.head.position + 1
        entry.recorded_at = tx.now
        values = msgspec.structs.astuple(entry)
        entry.hash = tx.head.hash = chain_hash(tx.head.hash, values)
        gate = base_gate(entry.gate)
        rows.append((*values[:-1], entry.hash, gate))
        sums.setdefault((gate, entry.tier, entry.kind), []).append(entry.position)
    if rows:
        tx.insert(decisions, rows)
        day = int(tx.now // _DAY)
        counts = [
            {"day": day, "gate": g, "tier": t, "kind": k, "entries": len(at), "first": at[0], "last": at[-1]}
            for (g, t, k), at in sums.items()
        ]
        tx.write(_TALLY, counts)


def from_rows(rows: Iterable[Row[*tuple[Any, ...]]]) -> list[Decision]:
    names = Decision.__struct_fields__
    return msgspec.convert([dict(zip(names, row, strict=False)) for row in rows], list[Decision])


def page(
    connection: Connection, where: LogFilter, after: int | None, size: int, newest_first: bool
) -> tuple[list[Decision], bool, int]:
    """Entries beyond position `after`, whether more follow, and the last position of the whole log."""
    last: int = connection.execute(select(head.c.position)).scalar_one()
    position = decisions.c.position
    query = select(*COLUMNS).where(*_conditions(connection, where), position <= last)
    if after is not None:
        query = query.where(position < after if newest_first else position > after)
    rows, characters = list[Row[*tuple[Any, ...]]](), 0
    with connection.execute(
        query.order_by(position.desc() if newest_first else position).limit(size + 1)
    ) as found:
        for row in found:
            characters += sum(len(value) for value in row if isinstance(value, str)) - 128
            if len(rows) == size or (rows and characters > _PAGE_CHARACTERS):
                return from_rows(rows), True, last
            rows.append(row)
    return from_rows(rows), False, last


def daily_counts(connection: Connection, where: LogFilter) -> list[DailyCount]:
    """Entries for each UTC day, gate and kind, over the whole days that `where` touches."""
    if where.session_id or ":" in where.gate:
        # SQLite's cast truncates and Postgres's rounds; only Postgres is sure to have floor().
        days = decisions.c.recorded_at / _DAY
        day = cast(days if connection.dialect.name == "sqlite" else func.floor(days), Integer).label("day")
        scope = LogFilter(session_id=where.session_id, gate=where.gate, tier=where.tier)
        keys = (day, decisions.c.base_gate, decisions.c.kind)
        query = select(*keys, func.count()).where(*_conditions(connection, scope), *_days(day, where))
    else:
        keys = (tallies.c.day.label("day"), tallies.c.gate, tallies.c.kind)
        query = select(*keys, func.sum(tallies.c.entries)).where(*_tally_conditions(where))
    return [
        DailyCount(date(1970, 1, 1) + timedelta(day), gate, DecisionKind(kind), int(entries))
        for day, gate, kind, entries in connection.execute(query.group_by(*keys).order_by(*keys))
    ]


def verify(connection: Connection) -> Verification:
    """Recompute the chain, up to where it ended when the check began."""
    newest = select(func.coalesce(func.max(decisions.c.position), 0)).scalar_subquery()
    end, end_hash, stored = connection.execute(select(head.c.position, head.c.hash, newest)).one()
    sound, previous = 0, FIRST_HASH
    query = select(decisions).where(decisions.c.position <= end).order_by(decisions.c.position).limit(2_000)
    while rows := connection.execute(query.where(decisions.c.position > sound)).all():
        for row in rows:
            if row.position != sound + 1:
                return Verification(sound, previous, f"entry {sound + 1} is missing")
            if row.hash != chain_hash(previous, row[:-1]) or row.base_gate != base_gate(row.gate):
                return Verification(sound, previous, f"entry {sound + 1} has been altered")
            sound, previous = sound + 1, row.hash
    if sound != end:
        return Verification(sound, previous, f"entry {sound + 1} is missing")
    if previous != end_hash or stored != end:
        return Verification(sound, previous, "the end of the log has been altered")
    return Verification(sound, previous)


def _conditions(connection: Connection, where: LogFilter) -> Sequence[ColumnElement[bool]]:
    column = decisions.c
    conditions: list[ColumnElement[bool]] = []
    # Only the most selective filter may use its index: SQLite has no statistics to choose by.
    for field, value in (
        (column.session_id, where.session_id),
        (column.base_gate, base_gate(where.gate)),
        (column.gate, where.gate if ":" in where.gate else ""),
        (column.tier, where.tier),
    ):
        if value:
            conditions.append((field.concat("") if conditions else field) == value)
    if where.since is not None:
        conditions.append(column.recorded_at >= where.since)
    if where.until is not None:
        conditions.append(column.recorded_at < where.until)
    if bounds := _tally_conditions(where):
        span = select(func.min(tallies.c.first_position), func.max(tallies.c.last_position)).where(*bounds)
        first, last = connection.execute(span).one()
        conditions.append(column.position.between(first or 0, last or 0))
    return conditions


def _tally_conditions(where: LogFilter) -> list[ColumnElement[bool]]:
    equal = ((tallies.c.gate, base_gate(where.gate)), (tallies.c.tier, where.tier))
    return [*_days(tallies.c.day, where), *(column == value for column, value in equal if value)]


def _days(day: ColumnElement[int], where: LogFilter) -> list[ColumnElement[bool]]:
    conditions = []
    if where.since is not None:
        conditions.append(day >= int(where.since // _DAY))
    if where.until is not None:
        conditions.append(day < -int(-where.until // _DAY))
    return conditions
