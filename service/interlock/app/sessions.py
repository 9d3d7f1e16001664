"""Sessions: who owns each, and what state it is in."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection

from interlock.app import paging
from interlock.app.credentials import Principal
from interlock.model import fields
from interlock.model.decisions import Scope
from interlock.model.errors import InterlockError, Reason
from interlock.model.sessions import JevStatus, Phase, Session, Sizing
from interlock.present.masking import mask
from interlock.present.quoting import quoted
from interlock.present.sessions import SessionView
from interlock.store import prompts, sessions
from interlock.store.store import Store
from interlock.store.tokens import Role
from interlock.store.transaction import Transaction, clock

_PAGE_BYTES = 3_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class SessionChange:
    """None keeps a value. An empty `active_slice` ends the slice."""

    phase: Phase | None = None
    sizing: Sizing | None = None
    active_slice: str | None = None
    jev_status: JevStatus | None = None
    last_push_at: float | None = None


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, caller: Principal, session_id: str) -> SessionView:
        """A session that was never written reads as idle. A reviewer may read any."""
        return await self._store.read(_get, caller, fields.session_id(session_id))

    async def update(self, agent: Principal, session_id: str, change: SessionChange) -> SessionView:
        values = {name: value for name, value in asdict(change).items() if value is not None}
        if change.active_slice is not None:
            name = fields.optional("active_slice", change.active_slice, fields.MAX_NAME).strip()
            masked = mask(name)  # Names that mask alike are still different slices.
            values["active_slice"] = name if masked == name else f"{masked} ({fields.digest(name)[:4]})"
        return await self._store.write(_update, agent, fields.session_id(session_id), values)

    async def page(
        self, session_id: str = "", page_size: int = 0, page_token: str = ""
    ) -> tuple[list[SessionView], str]:
        """For reviewers: sessions, newest first, and the token of the next page if there is one."""
        fields.optional("session_id", session_id, fields.MAX_NAME)
        before = paging.decode(page_token, "sessions", tuple[float, str])
        if before:
            fields.optional("page_token", before[1])
        return await self._store.read(_page, session_id, before, min(page_size or 20, 100))


def check_owner(session: Session | None, caller: Principal) -> None:
    if session and caller.role is Role.AGENT and session.owner != caller.name:
        raise not_yours(session)


def not_yours(session: Session) -> InterlockError:
    message = f"session {quoted(session.id)} belongs to another agent's credential; use your own id"
    return InterlockError(Reason.NOT_YOUR_SESSION, message)


def claim(tx: Transaction, agent: Principal, session_id: str) -> Session:
    """The agent's own session, opened now if it is new."""
    session = sessions.get(tx.connection, session_id)
    check_owner(session, agent)
    if session is None:
        session = Session(session_id, agent.name, tx.now)
        sessions.save(tx, [session])
    return session


def _view(connection: Connection, session: Session) -> SessionView:
    departures = sessions.open_departures(connection, session.id)
    return SessionView(session, departures, prompts.usable(connection, session.id, clock()))


def _get(connection: Connection, caller: Principal, session_id: str) -> SessionView:
    session = sessions.get(connection, session_id)
    check_owner(session, caller)
    return _view(connection, session) if session else SessionView(Session(session_id, "", 0), [], [])


def _update(tx: Transaction, agent: Principal, session_id: str, values: dict[str, object]) -> SessionView:
    session = claim(tx, agent, session_id)
    if values.get("active_slice", session.active_slice) != session.active_slice:
        departures = sessions.open_departures(tx.connection, session_id)
        sessions.end_departures(tx, [entry for entry in departures if entry.scope is Scope.SLICE])
    sessions.change(tx, session_id, values)
    return _get(tx.connection, agent, session_id)


def _page(
    connection: Connection, session_id: str, before: tuple[float, str] | None, size: int
) -> tuple[list[SessionView], str]:
    if session_id:
        found = list(sessions.get_many(connection, [session_id]).values())
    else:
        found = sessions.newest(connection, before, size + 1)
    views, total = list[SessionView](), 0
    for session in found:
        total += session.departure_bytes
        if len(views) == size or (views and total > _PAGE_BYTES):
            last = views[-1].session
            return views, paging.encode("sessions", (last.opened_at, last.id))
        views.append(_view(connection, session))
    return views, ""
