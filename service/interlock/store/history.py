"""Reading the decision log: pages of entries, and counts of decisions."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Integer, Row, Select, cast, func, select

from interlock.model.decisions import SAME_DECISION, Decision, DecisionKind, LogFilter, base_gate
from interlock.store import grants, searching
from interlock.store.decisions import COLUMNS, PERIOD_SECONDS, from_rows
from interlock.store.tables import decisions, head, sessions, tallies

_PAGE_CHARACTERS = 250_000
"""With each entry's Markdown, this keeps a page under the 4 MiB that gRPC clients accept."""
_FREE_CHARACTERS = 192
"""What an entry's hash and other short fields take. They do not count against a page."""
_SEARCHED = (
    "chosen",
    "why",
    "cost_if_wrong",
    "comment",
    "answer",
    "gate",
    "actor",
    "requester",
    "agent",
    "project",
    "session_id",
    "subject_id",
    "tool_call_id",
)


class Page(NamedTuple):
    entries: list[Decision]
    has_more: bool
    log_end: int
    """The last position of the whole log."""


@dataclass(frozen=True, slots=True)
class DailyCount:
    day: date
    gate: str
    kind: DecisionKind
    entries: int
    """How many decisions. One with several gates counts once, under the first that the filter matches."""


def page(connection: Connection, where: LogFilter, after: int | None, size: int, newest_first: bool) -> Page:
    """The entries that come after position `after`, in the order that is asked for."""
    log_end: int = connection.execute(select(head.c.position)).scalar_one()
    position = decisions.c.position
    query = select(*COLUMNS).where(*_conditions(connection, where), position <= log_end)
    if after is not None:
        query = query.where(position < after if newest_first else position > after)
    query = query.order_by(position.desc() if newest_first else position).limit(size + 1)
    rows: list[Row[*tuple[Any, ...]]] = []
    characters, has_more = 0, False
    with connection.execute(query) as found:
        for row in found:
            characters += sum(len(value) for value in row if isinstance(value, str)) - _FREE_CHARACTERS
            if len(rows) == size or (rows and characters > _PAGE_CHARACTERS):
                has_more = True
                break
            rows.append(row)
    entries = from_rows(rows)
    grants.fill_in_states(connection, entries)
    return Page(entries, has_more, log_end)


def daily_counts(connection: Connection, where: LogFilter, zone: tzinfo) -> list[DailyCount]:
    """How many of the decisions that `where` selects fall on each day of a time zone, by gate and kind."""
    query = _count_tallies(where) if _tallies_suffice(where) else _count_entries(connection, where)
    totals = Counter[tuple[date, str, str]]()
    for period, gate, kind, count in connection.execute(query):
        day = datetime.fromtimestamp(period * PERIOD_SECONDS, zone).date()
        totals[day, gate, kind] += int(count)
    return [
        DailyCount(day, gate, DecisionKind(kind), count)
        for (day, gate, kind), count in sorted(totals.items())
        if count
    ]


def _tallies_suffice(where: LogFilter) -> bool:
    needs_entries = where.session_id or where.tier or where.project or where.search or ":" in where.gate
    cuts_a_period = any(bound and bound % PERIOD_SECONDS for bound in (where.since, where.until))
    return not (needs_entries or cuts_a_period)


def _count_tallies(where: LogFilter) -> Select[*tuple[Any, ...]]:
    keys = (tallies.c.period, tallies.c.gate, tallies.c.kind)
    # Of one gate's entries, each belongs to a different decision.
    count = func.sum(tallies.c.entries if where.gate else tallies.c.decisions)
    return select(*keys, count).where(*_tally_conditions(where)).group_by(*keys)


def _count_entries(connection: Connection, where: LogFilter) -> Select[*tuple[Any, ...]]:
    column = decisions.c
    firsts = (
        select(func.min(column.position))
        .where(*_conditions(connection, where))
        .group_by(*(column[name] for name in SAME_DECISION))
        .correlate(None)
    )
    periods = column.recorded_at / PERIOD_SECONDS
    # SQLite's cast truncates and Postgres's rounds; only Postgres is sure to have floor().
    period = cast(periods if connection.dialect.name == "sqlite" else func.floor(periods), Integer)
    keys = (period.label("period"), column.base_gate, column.kind)
    return select(*keys, func.count()).where(column.position.in_(firsts)).group_by(*keys)


def _conditions(connection: Connection, where: LogFilter) -> list[ColumnElement[bool]]:
    column = decisions.c
    conditions = _indexed_conditions(connection, where)
    if where.kinds:
        conditions.append(column.kind.in_(where.kinds))
    if where.project:
        conditions.append(searching.is_project(column.project, where.project))
    if where.search:
        conditions.append(searching.contains(connection, (column[name] for name in _SEARCHED), where.search))
    if where.since is not None:
        conditions.append(column.recorded_at >= where.since)
    if where.until is not None:
        conditions.append(column.recorded_at < where.until)
    if bounds := _tally_conditions(where):
        span = select(func.min(tallies.c.first_position), func.max(tallies.c.last_position)).where(*bounds)
        first, last = connection.execute(span).one()
        conditions.append(column.position.between(first or 0, last or 0))
    return conditions


def _indexed_conditions(connection: Connection, where: LogFilter) -> list[ColumnElement[bool]]:
    """Only the most selective of these may use its index, since SQLite has no statistics to choose by."""
    column = decisions.c
    conditions = [_in_session(connection, where.session_id)] if where.session_id else []
    qualified_gate = where.gate if ":" in where.gate else ""
    for field, value in (
        (column.base_gate, base_gate(where.gate)),
        (column.gate, qualified_gate),
        (column.tier, where.tier),
    ):
        if value:
            without_index = field.concat("")
            conditions.append((without_index if conditions else field) == value)
    return conditions


def _in_session(connection: Connection, session_id: str) -> ColumnElement[bool]:
    is_whole_id = connection.scalar(select(sessions.c.id).where(sessions.c.id == session_id)) is not None
    if not is_whole_id:
        started = select(sessions.c.id).where(func.substr(sessions.c.id, 1, len(session_id)) == session_id)
        if connection.scalar(started.limit(1)) is not None:
            return decisions.c.session_id.in_(started)
    return decisions.c.session_id == session_id


def _tally_conditions(where: LogFilter) -> list[ColumnElement[bool]]:
    """They select at least the tallies of the entries that `where` selects."""
    column = tallies.c
    conditions: list[ColumnElement[bool]] = []
    if where.since is not None:
        conditions.append(column.period >= math.floor(where.since / PERIOD_SECONDS))
    if where.until is not None:
        conditions.append(column.period < math.ceil(where.until / PERIOD_SECONDS))
    if where.gate:
        conditions.append(column.gate == base_gate(where.gate))
    if where.tier:
        conditions.append(column.tier == where.tier)
    if where.kinds:
        conditions.append(column.kind.in_(where.kinds))
    return conditions
