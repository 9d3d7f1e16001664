"""Reading sessions, each with all that is open in it."""

from interlock.model.decisions import Decision
from interlock.model.grants import Grant
from interlock.model.prompts import Prompt
from interlock.model.sessions import Session
from interlock.present.sessions import SessionView
from interlock.store import rows
from interlock.store.plain_sql import Connection, Query, all_of, columns_of

Place = tuple[float, str]
"""The last activity and the id of the session that ended a page."""

_PAGE_BYTES = 3_000_000
"""Of open departures, so that a page of sessions fits in a gRPC message."""
_SEARCHED = ("id", "agent", "project", "owner")

_SESSIONS = f"SELECT {columns_of('sessions', Session.__struct_fields__)} FROM sessions"
_DEPARTURES = f"""
    SELECT {columns_of("decisions", rows.DECISION_FIELDS)}
    FROM grants JOIN decisions ON decisions.position = grants.position
    WHERE grants.prompt_id IS NULL AND grants.ended_at IS NULL"""
_APPROVALS_FOR_ONE_USE = f"""
    SELECT {columns_of("prompts", rows.PROMPT_FIELDS)}, {columns_of("grants", Grant.__struct_fields__)}
    FROM grants JOIN prompts ON prompts.id = grants.prompt_id
    WHERE grants.scope = 'once' AND grants.ended_at IS NULL"""


def get(connection: Connection, session_id: str) -> SessionView | None:
    query = Query(connection)
    found = rows.sessions_in(query.rows(f"{_SESSIONS} WHERE id = {query.value(session_id)}"))
    return view(connection, found[0]) if found else None


def page(
    connection: Connection, search: str, before: Place | None, size: int
) -> tuple[list[SessionView], Place | None]:
    """The most recently active first, and where the page ended if there are more."""
    query, conditions = Query(connection), []
    if before:
        conditions.append(f"(last_active_at, id) < ({query.value(before[0])}, {query.value(before[1])})")
    if search:
        conditions.append(query.contains(_SEARCHED, search))
    order = f"ORDER BY last_active_at DESC, id DESC LIMIT {query.value(size + 1)}"
    views: list[SessionView] = []
    total_bytes = 0
    for session in rows.sessions_in(query.rows(f"{_SESSIONS} WHERE {all_of(conditions)} {order}")):
        total_bytes += session.departure_bytes
        if len(views) == size or (views and total_bytes > _PAGE_BYTES):
            last = views[-1].session
            return views, (last.last_active_at, last.id)
        views.append(view(connection, session))
    return views, None


def view(connection: Connection, session: Session) -> SessionView:
    return SessionView(
        session, _open_departures(connection, session.id), _unused_approvals(connection, session.id)
    )


def _open_departures(connection: Connection, session_id: str) -> list[Decision]:
    return rows.decisions_in(_granted_in(connection, session_id, _DEPARTURES))


def _unused_approvals(connection: Connection, session_id: str) -> list[Prompt]:
    approvals, now = (
        rows.prompts_in(_granted_in(connection, session_id, _APPROVALS_FOR_ONE_USE)),
        rows.clock(),
    )
    return [approval for approval in approvals if approval.is_usable(now)]


def _granted_in(connection: Connection, session_id: str, grants: str) -> list[rows.Row]:
    query = Query(connection)
    return query.rows(f"{grants} AND grants.session_id = {query.value(session_id)} ORDER BY grants.position")
