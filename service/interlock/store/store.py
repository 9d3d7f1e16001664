"""The database as the event loop sees it: reads on a few threads, writes on one, committed in groups."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sqlalchemy import Connection, exc

from interlock.model.errors import InterlockError, Reason
from interlock.model.prompts import Prompt
from interlock.store import engines, schema
from interlock.store.drivers import TIMEOUT_SECONDS
from interlock.store.engines import Database, DatabaseError
from interlock.store.transaction import Transaction

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

_MOST_CALLS_PER_COMMIT = 256
_CROWD = 4
"""A commit for this many calls shows that more are likely on their way."""
_FULL_ENOUGH = 24
"""With this many calls waiting, a commit gains little by waiting for more."""
_GATHER_SECONDS = 0.004
"""After a commit for a crowd, the next waits this long for more calls. A lone caller never waits."""
_READERS = 4
_READ_ONLY_TRANSACTION = "25006"
"""Postgres's SQLSTATE for a write where none is allowed."""
_SILENCE_SECONDS = 2 * TIMEOUT_SECONDS + 2
"""A database that has not answered by now counts as down. It is longer than any wait for a lock."""

log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class _Step:
    """Work in a transaction that gives a result, or an error, for each of its items."""

    work: Callable[[Transaction, list[Any]], Sequence[Any]]
    items: list[Any] = field(default_factory=list)
    futures: list[asyncio.Future[Any]] = field(default_factory=list)
    results: Sequence[Any] = ()


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.on_prompt_change: Callable[[list[Prompt]], None] = lambda _: None
        """Called after this process commits some."""
        self._readers = ThreadPoolExecutor(_READERS, "store-read")
        self._writer = ThreadPoolExecutor(1, "store-write")
        self._queue: list[tuple[Callable[..., Any], Any, asyncio.Future[Any]]] = []
        self._draining: asyncio.Task[None] | None = None
        self._last_fault = ""

    @classmethod
    @asynccontextmanager
    async def open(cls, location: str) -> AsyncIterator[Self]:
        """Connect and migrate, or raise `DatabaseError`."""
        store = cls(await asyncio.to_thread(migrated, location))
        try:
            yield store
        finally:
            if store._draining:
                await store._draining
            await asyncio.to_thread(store._close)

    async def read(self, query: Callable[Concatenate[Connection, P], R], *args: P.args, **kw: P.kwargs) -> R:
        try:
            async with asyncio.timeout(_SILENCE_SECONDS):
                return await self.read_at_length(query, *args, **kw)
        except TimeoutError:
            raise self._translated(TimeoutError("no answer")) from None

    async def read_at_length(
        self, query: Callable[Concatenate[Connection, P], R], *args: P.args, **kw: P.kwargs
    ) -> R:
        """Like `read`, with no time limit."""

        def run() -> R:
            with self.database.reader.connect() as connection:
                return query(connection, *args, **kw)

        def run_on_a_live_connection() -> R:
            try:
                return run()
            except exc.DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                return run()

        try:
            return await asyncio.get_running_loop().run_in_executor(self._readers, run_on_a_live_connection)
        except Exception as error:
            raise self._translated(error) from None

    async def write(self, work: Callable[Concatenate[Transaction, P], R], *args: P.args, **kw: P.kwargs) -> R:
        """Run `work` under the write lock, and return once its writes are durable.

        If it raises, it leaves nothing behind. It may be run again after another call's failure,
        so it must change nothing outside the transaction.
        """
        return await self.write_together(lambda tx, _: [work(tx, *args, **kw)], None)

    def write_unattended(
        self, work: Callable[Concatenate[Transaction, P], object], *args: P.args, **kw: P.kwargs
    ) -> None:
        """Like `write`, for a caller that cannot wait and can bear to lose the write."""
        future = self.write_together(lambda tx, _: [work(tx, *args, **kw)], None)
        future.add_done_callback(lambda done: done.cancelled() or done.exception())

    def write_together(
        self, work: Callable[[Transaction, list[T]], Sequence[R | InterlockError]], item: T
    ) -> asyncio.Future[R]:
        """Like `write`, but `work` is run once for all the items that are waiting for it."""
        future = asyncio.get_running_loop().create_future()
        self._queue.append((work, item, future))
        self._draining = self._draining or asyncio.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._queue:
            steps = self._take()
            commit = asyncio.get_running_loop().run_in_executor(self._writer, self._commit, steps)
            timeout: float = _SILENCE_SECONDS
            while not (await asyncio.wait([commit], timeout=timeout))[0]:
                self._refuse_all(steps, TimeoutError("no answer"))
                timeout = 0.1
            if error := commit.exception():
                self._refuse_all(steps, error)
                continue
            self._last_fault = ""
            if changed := commit.result():
                self.on_prompt_change(changed)
            for step in steps:
                for future, result in zip(step.futures, step.results, strict=True):
                    _settle(future, result)
            if len(self._queue) < _FULL_ENOUGH and sum(len(step.items) for step in steps) >= _CROWD:
                await asyncio.sleep(_GATHER_SECONDS)
        self._draining = None

    def _refuse_all(self, steps: list[_Step], error: BaseException) -> None:
        """Fail these calls and those in the queue, which would each wait as long for the same answer."""
        queued, self._queue = [future for _, _, future in self._queue], []
        for future in (*(future for step in steps for future in step.futures), *queued):
            _settle(future, self._translated(error))

    def _take(self) -> list[_Step]:
        steps: dict[object, _Step] = {}
        for work, item, future in self._queue[:_MOST_CALLS_PER_COMMIT]:
            if not future.cancelled():
                step = steps.get(work) or steps.setdefault(work, _Step(work))
                step.items.append(item)
                step.futures.append(future)
        del self._queue[:_MOST_CALLS_PER_COMMIT]
        return list(steps.values())

    def _commit(self, steps: list[_Step]) -> list[Prompt]:
        """Run the steps in one transaction, and return the prompts that changed."""
        may_reconnect = True
        while True:
            tx = None
            try:
                with self.database.transaction() as connection:
                    tx = Transaction(self.database, connection)
                    for step in steps:
                        _run(tx, step)
                return tx.changed_prompts
            except _SpoiledError as spoiled:
                steps = [step for step in steps if step is not spoiled.step]
            except exc.DBAPIError as error:
                is_stale = error.connection_invalidated or _is_read_only(error)
                if is_stale:
                    self.database.drop_connections()
                # A stale connection shows it on the first statement, when nothing is written.
                if tx or not (is_stale and may_reconnect):
                    raise
                may_reconnect = False

    def _translated(self, error: BaseException) -> BaseException:
        if not _is_outage(error):
            return error
        if (fault := _cause(error)) != self._last_fault:
            self._last_fault = fault
            log.error("database unavailable", extra={"cause": fault})
        message = "the database cannot be used now, so nothing gated is allowed; retry with the same ids"
        return InterlockError(Reason.STORE_UNAVAILABLE, message)

    def _close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()
        self.database.close()


class _SpoiledError(Exception):
    """A step failed after writing, so the others must be run again without it."""

    def __init__(self, step: _Step) -> None:
        self.step = step


def _settle(future: asyncio.Future[Any], result: object) -> None:
    if future.done():
        return
    if isinstance(result, BaseException):
        future.set_exception(result)
    else:
        future.set_result(result)


def _run(tx: Transaction, step: _Step) -> None:
    writes, head = tx.writes, copy(tx.head)
    try:
        step.results = step.work(tx, step.items)
        tx.flush()  # Now, so that a write which fails is blamed on its own step.
    except Exception as error:
        if _is_outage(error):
            raise
        step.results = [error] * len(step.items)
        if tx.writes != writes or tx.head != head or not isinstance(error, InterlockError):
            raise _SpoiledError(step) from None


def _is_outage(error: BaseException) -> bool:
    outages = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError, OSError)
    return isinstance(error, outages) or type(error) is exc.DatabaseError


def _is_read_only(error: exc.DBAPIError) -> bool:
    """A connection that was made during a failover stays read-only after it, so it must be replaced."""
    return getattr(error.orig, "sqlstate", None) == _READ_ONLY_TRANSACTION


def _cause(error: BaseException) -> str:
    return " ".join(str(getattr(error, "orig", error)).split())


def migrated(location: str) -> Database:
    """Connect and migrate, or raise `DatabaseError`."""
    try:
        database = engines.connect(location)
        try:
            schema.migrate(database)
        except BaseException:
            database.close()
            raise
    except (exc.SQLAlchemyError, OSError) as error:
        raise DatabaseError(f"cannot open the database: {_cause(error)}") from None
    return database
