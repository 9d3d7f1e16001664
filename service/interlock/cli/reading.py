"""For commands that only read the database."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import click

from interlock.model.errors import InterlockError
from interlock.store import bare

Read = Callable[..., Any]
"""Calls a query with a connection and the arguments that follow it."""


@contextmanager
def reading(location: str) -> Iterator[Read]:
    """A database with today's schema is read without SQLAlchemy, which is slow to import."""
    try:
        if database := bare.open_if_current(location):
            with closing(database):
                yield database.read
        else:
            with _through_the_store(location) as read:
                yield read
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
