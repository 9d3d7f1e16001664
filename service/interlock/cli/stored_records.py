"""The reading calls of `ReviewService`, answered in this process from the database."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager

import click

from interlock.app.credentials import Principal, Role
from interlock.app.log import DecisionLog
from interlock.app.sessions import Sessions
from interlock.model.errors import InterlockError
from interlock.rpc.records import RecordHandlers
from interlock.store.engines import DatabaseError
from interlock.store.store import Store
from interlock_client.v1 import review_pb2 as pb
from interlock_client.v1.sessions_pb2 import Session

_READER = Principal("(database)", Role.REVIEWER)


class StoredRecords:
    def __init__(self, store: Store, runner: asyncio.Runner) -> None:
        self._handlers = RecordHandlers(DecisionLog(store), Sessions(store))
        self._run = runner.run

    def decisions_page(self, request: pb.ListDecisionsRequest) -> pb.ListDecisionsResponse:
        return self._run(self._handlers.list_decisions(_READER, request))

    def sessions(self, session_id: str = "") -> Iterator[Session]:
        request = pb.ListSessionsRequest(session_id=session_id)
        while True:
            page = self._run(self._handlers.list_sessions(_READER, request))
            yield from page.sessions
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token


@contextmanager
def open_stored_records(location: str) -> Iterator[StoredRecords]:
    stack = AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            yield StoredRecords(runner.run(stack.enter_async_context(Store.open(location))), runner)
        except (DatabaseError, InterlockError) as error:
            raise click.ClickException(str(error)) from None
        finally:
            runner.run(stack.aclose())
