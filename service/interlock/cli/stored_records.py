"""The record, read in this process from the database."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from interlock.cli.records import LogPage, Place, SessionStatus
from interlock.model.decisions import LogFilter
from interlock.model.errors import InterlockError
from interlock.present.pieces import origin
from interlock.present.sessions import SessionView
from interlock.store import history, session_views
from interlock.store.plain_sql import BareSqlite

if TYPE_CHECKING:
    from google.protobuf.message import Message

_SESSIONS_PAGE = 20

Read = Callable[..., Any]
"""Calls a query with a connection and the arguments that follow it."""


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


@contextmanager
def open_stored_records(location: str) -> Iterator[StoredRecords]:
    """A SQLite file with today's schema is read without SQLAlchemy, which is slow to import."""
    try:
        if bare := BareSqlite.open_if_current(location):
            with closing(bare):
                yield StoredRecords(bare.read)
        else:
            with _through_the_store(location) as read:
                yield StoredRecords(read)
    except InterlockError as error:
        raise click.ClickException(str(error)) from None


@contextmanager
def _through_the_store(location: str) -> Iterator[Read]:
    import asyncio
    from contextlib import AsyncExitStack

    from interlock.store.engines import DatabaseError
    from interlock.store.store import Store

    stack = AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            store = runner.run(stack.enter_async_context(Store.open(location)))
            yield lambda query, *arguments: runner.run(store.read_at_length(query, *arguments))
        except DatabaseError as error:
            raise click.ClickException(str(error)) from None
        finally:
            runner.run(stack.aclose())


def _status(view: SessionView) -> SessionStatus:
    session = view.session
    who = origin(session_id=session.id, project=session.project, agent=session.agent, requester=session.owner)
    return SessionStatus(who, session.last_active_at, view.status, partial(_message, view))


def _message(view: SessionView) -> "Message":
    from interlock.rpc import messages

    return messages.session(view)
