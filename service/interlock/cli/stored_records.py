"""The record, read in this process from the database."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from interlock.cli.reading import Read
from interlock.cli.records import LogPage, Place, SessionStatus
from interlock.model.decisions import LogFilter
from interlock.present.pieces import origin
from interlock.present.sessions import SessionView
from interlock.store import history, session_views

if TYPE_CHECKING:
    from google.protobuf.message import Message

_SESSIONS_PAGE = 20


class StoredRecords:
    def __init__(self, read: Read) -> None:
        self._read = read

    def log_page(self, where: LogFilter, after: Place, size: int, *, newest_first: bool) -> LogPage:
        page: history.Page = self._read(history.page, where, after, size, newest_first)
        return LogPage(page.entries, page.entries[-1].position if page.has_more else None, page.log_end)

    def sessions(self, session_id: str = "", search: str = "") -> Iterator[SessionStatus]:
        if session_id:
            view = self._read(session_views.get, session_id)
            yield from map(_status, [view] if view else [])
            return
        views, before = self._read(session_views.page, search, None, _SESSIONS_PAGE)
        yield from map(_status, views)
        while before:
            views, before = self._read(session_views.page, search, before, _SESSIONS_PAGE)
            yield from map(_status, views)


def _status(view: SessionView) -> SessionStatus:
    session = view.session
    who = origin(session_id=session.id, project=session.project, agent=session.agent, requester=session.owner)
    return SessionStatus(who, session.last_active_at, view.status, partial(_message, view))


def _message(view: SessionView) -> "Message":
    from interlock.rpc import messages

    return messages.session(view)
