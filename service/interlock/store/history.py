"""Reading the decision log: pages of entries, and counts of decisions."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, tzinfo
from typing import NamedTuple

from interlock.model.decisions import SAME_DECISION, Decision, DecisionKind, LogFilter, base_gate
from interlock.model.grants import Grant, GrantState
from interlock.store import rows
from interlock.store.plain_sql import Connection, Query, all_of, columns_of
from interlock.store.rows import PERIOD_SECONDS

_PAGE_CHARACTERS = 250_000
"""With each entry's Markdown, this keeps a page under the 4 MiB that gRPC clients accept."""
_FREE_CHARACTERS = 192
"""What an entry's hash and other short fields take. They do not count against a page."""
_SEARCHED_TEXTS = ("chosen", "why", "cost_if_wrong", "comment", "answer")
_SEARCHED_NAMES = (
    "gate",
    "actor",
    "requester",
    "agent",
    "project",
    "session_id",
    "subject_id",
    "tool_call_id",
)
_ENTRIES = f"SELECT {columns_of('decisions', rows.DECISION_FIELDS)} FROM decisions"
_GRANTS = f"SELECT {columns_of('grants', Grant.__struct_fields__)}, prompt_id FROM grants"


class Page(NamedTuple):
    entries: list[Decision]
    has_more: bool
    log_end: int
    """The last position of the whole log."""


class DailyCount(NamedTuple):
    day: date
    gate: str
    kind: DecisionKind
    entries: int
    """How many decisions. One with several gates counts once, under the first that the filter matches."""


def page(connection: Connection, where: LogFilter, after: int | None, size: int, newest_first: bool) -> Page:
    """The entries that come after position `after`, in the order that is asked for."""
    [(log_end,)] = Query(connection).rows("SELECT position FROM head")
    query = Query(connection)
    conditions = [*_conditions(connection, query, where), f"position <= {query.value(log_end)}"]
    if after is not None:
        conditions.append(f"position {'<' if newest_first else '>'} {query.value(after)}")
    order = f"ORDER BY position {'DESC' if newest_first else 'ASC'} LIMIT {query.value(size + 1)}"
    kept: list[rows.Row] = []
    characters, has_more = 0, False
    with query.streamed(f"{_ENTRIES} WHERE {all_of(conditions)} {order}") as found:
        for row in found:
            characters += sum(len(value) for value in row if isinstance(value, str)) - _FREE_CHARACTERS
            if len(kept) == size or (kept and characters > _PAGE_CHARACTERS):
                has_more = True
                break
            kept.append(row)
    entries = rows.decisions_in(kept)
    _fill_in_approvals(connection, [entry for entry in entries if entry.kind is DecisionKind.APPROVAL])
    _fill_in_departures(connection, [entry for entry in entries if entry.kind is DecisionKind.DEPARTURE])
    return Page(entries, has_more, log_end)


def daily_counts(connection: Connection, where: LogFilter, zone: tzinfo) -> list[DailyCount]:
    """How many of the decisions that `where` selects fall on each day of a time zone, by gate and kind."""
    by_period = _count_tallies if _tallies_suffice(where) else _count_entries
    totals = Counter[tuple[date, str, str]]()
    for period, gate, kind, count in by_period(connection, where):
        day = datetime.fromtimestamp(period * PERIOD_SECONDS, zone).date()
        totals[day, gate, kind] += int(count)
    return [
        DailyCount(day, gate, DecisionKind(kind), count)
        for (day, gate, kind), count in sorted(totals.items())
        if count
    ]


def _fill_in_approvals(connection: Connection, approvals: Sequence[Decision]) -> None:
    if not approvals:
        return
    query, now = Query(connection), rows.clock()
    found = query.rows(
        f"{_GRANTS} WHERE {query.any_of('prompt_id', {entry.subject_id for entry in approvals})}"
    )
    by_prompt = {row[-1]: rows.grant_in(row).state_at(now) for row in found}
    for entry in approvals:
        entry.grant_state = by_prompt.get(entry.subject_id)


def _fill_in_departures(connection: Connection, departures: Sequence[Decision]) -> None:
    if not departures:
        return
    query, by_position = Query(connection), {entry.position: entry for entry in departures}
    for position, state in query.rows(
        f"SELECT position, state FROM grants WHERE {query.any_of('position', by_position)}"
    ):
        by_position[position].grant_state = GrantState(state)


def _tallies_suffice(where: LogFilter) -> bool:
    needs_entries = where.session_id or where.tier or where.project or where.search or ":" in where.gate
    cuts_a_period = any(bound and bound % PERIOD_SECONDS for bound in (where.since, where.until))
    return not (needs_entries or cuts_a_period)


def _count_tallies(connection: Connection, where: LogFilter) -> list[rows.Row]:
    query = Query(connection)
    # Of one gate's entries, each belongs to a different decision.
    counted = "entries" if where.gate else "decisions"
    return query.rows(f"""
        SELECT period, gate, kind, sum({counted}) FROM tallies
        WHERE {all_of(_tally_conditions(query, where))} GROUP BY period, gate, kind""")


def _count_entries(connection: Connection, where: LogFilter) -> list[rows.Row]:
    query = Query(connection)
    periods = f"recorded_at / {PERIOD_SECONDS}"
    # SQLite's cast truncates and Postgres's rounds; only Postgres is sure to have floor().
    period = f"CAST({periods if query.is_sqlite else f'floor({periods})'} AS INTEGER)"
    return query.rows(f"""
        SELECT {period} AS period, base_gate, kind, count(*) FROM decisions
        WHERE position IN (
            SELECT min(position) FROM decisions
            WHERE {all_of(_conditions(connection, query, where))} GROUP BY {", ".join(SAME_DECISION)}
        )
        GROUP BY period, base_gate, kind""")


def _conditions(connection: Connection, query: Query, where: LogFilter) -> list[str]:
    conditions = _indexed_conditions(connection, query, where)
    if where.kinds:
        conditions.append(query.any_of("kind", where.kinds))
    if where.project:
        conditions.append(query.is_project("project", where.project))
    if where.search:
        conditions.append(query.contains(_SEARCHED_TEXTS + _SEARCHED_NAMES, where.search))
    if where.since is not None:
        conditions.append(f"recorded_at >= {query.value(where.since)}")
    if where.until is not None:
        conditions.append(f"recorded_at < {query.value(where.until)}")
    span = Query(connection)
    if bounds := _tally_conditions(span, where):
        [(first, last)] = span.rows(
            f"SELECT min(first_position), max(last_position) FROM tallies WHERE {all_of(bounds)}"
        )
        conditions.append(f"position BETWEEN {query.value(first or 0)} AND {query.value(last or 0)}")
    return conditions


def _indexed_conditions(connection: Connection, query: Query, where: LogFilter) -> list[str]:
    """Only the most selective of these may use its index, since SQLite has no statistics to choose by."""
    conditions = [_in_session(connection, query, where.session_id)] if where.session_id else []
    qualified_gate = where.gate if ":" in where.gate else ""
    for column, value in (
        ("base_gate", base_gate(where.gate)),
        ("gate", qualified_gate),
        ("tier", where.tier),
    ):
        if value:
            without_index = f"{column} || ''"
            conditions.append(f"{without_index if conditions else column} = {query.value(value)}")
    return conditions


def _in_session(connection: Connection, query: Query, session_id: str) -> str:
    def starting_alike(of: Query) -> str:
        return f"SELECT id FROM sessions WHERE substr(id, 1, {len(session_id)}) = {of.value(session_id)}"

    look_up = Query(connection)
    is_whole_id = look_up.rows(f"SELECT id FROM sessions WHERE id = {look_up.value(session_id)}")
    if not is_whole_id and look_up.rows(f"{starting_alike(look_up)} LIMIT 1"):
        return f"session_id IN ({starting_alike(query)})"
    return f"session_id = {query.value(session_id)}"


def _tally_conditions(query: Query, where: LogFilter) -> list[str]:
    """They select at least the tallies of the entries that `where` selects."""
    conditions = []
    if where.since is not None:
        conditions.append(f"period >= {query.value(math.floor(where.since / PERIOD_SECONDS))}")
    if where.until is not None:
        conditions.append(f"period < {query.value(math.ceil(where.until / PERIOD_SECONDS))}")
    if where.gate:
        conditions.append(f"gate = {query.value(base_gate(where.gate))}")
    if where.tier:
        conditions.append(f"tier = {query.value(where.tier)}")
    if where.kinds:
        conditions.append(query.any_of("kind", where.kinds))
    return conditions
