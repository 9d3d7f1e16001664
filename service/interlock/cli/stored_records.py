"""The reading calls of `ReviewService`, answered in this process from the database."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import cast

import click

from interlock.app.board import Board
from interlock.app.context import Context
from interlock.app.credentials import Credentials, Principal, Role
from interlock.app.service import Interlock
from interlock.policy.errors import InterlockError
from interlock.policy.policy_file import load_policy
from interlock.rpc.review import ReviewHandlers
from interlock.store.engines import DatabaseError
from interlock.store.store import Store
from interlock_client.v1 import review_pb2 as pb
from interlock_client.v1.sessions_pb2 import Session

_READER = Principal("(database)", Role.REVIEWER)


class StoredRecords:
    def __init__(self, store: Store, runner: asyncio.Runner) -> None:
        # Not `Interlock.run`, whose chores write.
        context = Context(load_policy(""), store, Board(store, 0, 0), Credentials(store, {}))
        self._handlers = ReviewHandlers(Interlock(context))
        self._run = runner.run

    def decisions_page(self, request: pb.ListDecisionsRequest) -> pb.ListDecisionsResponse:
        return cast(pb.ListDecisionsResponse, self._run(self._handlers.list_decisions(_READER, request)))

    def sessions(self, session_id: str = "") -> Iterator[Session]:
        request = pb.ListSessionsRequest(session_id=session_id)
        while True:
            page = cast(pb.ListSessionsResponse, self._run(self._handlers.list_sessions(_READER, request)))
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
