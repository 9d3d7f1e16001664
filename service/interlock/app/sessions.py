"""Sessions: who owns each, and what state it is in."""

from dataclasses import asdict, dataclass

import msgspec
from sqlalchemy import Connection

from interlock.app import paging
from interlock.app.credentials import Principal, Role
from interlock.model import fields
from interlock.model.errors import InterlockError, Reason
from interlock.model.grants import GrantState, Scope
from interlock.model.prompts import Asker
from interlock.model.sessions import JevStatus, Phase, Session, Sizing
from interlock.present.masking import mask
from interlock.present.quoting import quoted
from interlock.present.sessions import SessionView
from interlock.store import departures, session_views, sessions
from interlock.store.store import Store
from interlock.store.transaction import Transaction

_SLICE_MARK_LENGTH = 4
_NOBODY = Asker()


@dataclass(frozen=True, slots=True, kw_only=True)
class SessionChange:
    """None keeps a value. An empty `active_slice` ends the slice."""

    phase: Phase | None = None
    sizing: Sizing | None = None
    active_slice: str | None = None
    jev_status: JevStatus | None = None
    last_push_at: float | None = None
    agent: str | None = None
    project: str | None = None


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, caller: Principal, session_id: str) -> SessionView:
        """A session that was never written reads as idle. A reviewer may read any."""
        return await self._store.read(_get, caller, fields.session_id(session_id))

    async def update(self, agent: Principal, session_id: str, change: SessionChange) -> SessionView:
        values = {name: value for name, value in asdict(change).items() if value is not None}
        asker = reported_asker(agent, values.pop("agent", ""), values.pop("project", ""))
        if change.active_slice is not None:
            values["active_slice"] = _slice_name(change.active_slice)
        return await self._store.write(_update, agent, fields.session_id(session_id), asker, values)

    async def page(
        self, session_id: str = "", page_size: int = 0, page_token: str = "", search: str = ""
    ) -> tuple[list[SessionView], str]:
        """For reviewers: sessions, the most recently active first, and the token of any next page."""
        fields.optional("session_id", session_id, fields.MAX_NAME)
        fields.optional("search", search, fields.MAX_PATH)
        if session_id:
            view = await self._store.read(session_views.get, session_id)
            return [view] if view else [], ""
        listing, size = ("sessions", search), paging.page_size(page_size, default=20, most=100)
        before = paging.decode_time_and_id(page_token, listing)
        views, end = await self._store.read(session_views.page, search, before, size)
        return views, paging.encode(listing, end) if end else ""


def reported_asker(agent: Principal, product: str, project: str) -> Asker:
    """Who asks, for a request that carries no command or tool call."""
    return Asker(
        agent=mask(fields.optional("agent", product, fields.MAX_NAME)) if product else "",
        project=mask(fields.optional("project", project, fields.MAX_PATH)) if project else "",
        requester=agent.name,
        owner=agent.owner,
        groups=agent.groups,
    )


def check_owner(session: Session | None, caller: Principal) -> None:
    if session and caller.role is Role.AGENT and session.owner != caller.name:
        raise not_yours(session)


def not_yours(session: Session) -> InterlockError:
    message = f"session {quoted(session.id)} belongs to another agent's credential; use your own id"
    return InterlockError(Reason.NOT_YOUR_SESSION, message)


def claim(tx: Transaction, agent: Principal, session_id: str, asker: Asker = _NOBODY) -> Session:
    """The agent's own session, opened now if it is new, and marked as active."""
    stored = sessions.get(tx.connection, session_id)
    check_owner(stored, agent)
    session = after_activity(stored or Session(session_id, agent.name, tx.now), asker, tx.now)
    if session != stored:
        sessions.save(tx, [session])
    return session


def after_activity(session: Session, asker: Asker, now: float) -> Session:
    """The session with what `asker` reports of it."""
    asker = completed(asker, session)
    return msgspec.structs.replace(
        session, agent=asker.agent, project=asker.project, branch=asker.branch, last_active_at=now
    )


def completed(asker: Asker, session: Session) -> Asker:
    """`asker`, with what it leaves out taken from the session."""
    project = asker.project or session.project
    last_branch = session.branch if project == session.project else ""
    return msgspec.structs.replace(
        asker, agent=asker.agent or session.agent, project=project, branch=asker.branch or last_branch
    )


def _slice_name(given: str) -> str:
    name = fields.optional("active_slice", given, fields.MAX_NAME).strip()
    masked = mask(name)
    # Names that mask alike are still different slices.
    return name if masked == name else f"{masked} ({fields.digest(name)[:_SLICE_MARK_LENGTH]})"


def _get(connection: Connection, caller: Principal, session_id: str) -> SessionView:
    session = sessions.get(connection, session_id)
    check_owner(session, caller)
    if session is None:
        return SessionView(Session(session_id, owner="", opened_at=0), [], [])
    return session_views.view(connection, session)


def _update(
    tx: Transaction, agent: Principal, session_id: str, asker: Asker, values: dict[str, object]
) -> SessionView:
    session = claim(tx, agent, session_id, asker)
    if values.get("active_slice", session.active_slice) != session.active_slice:
        of_slice = [
            each for each in departures.open_in(tx.connection, session_id) if each.scope is Scope.SLICE
        ]
        departures.end(tx, of_slice, GrantState.LAPSED)
    sessions.change(tx, session_id, values)
    return _get(tx.connection, agent, session_id)
