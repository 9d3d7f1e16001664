"""Copying every row from one database to another. Either may be on either engine."""

from collections.abc import Iterator

from sqlalchemy import Connection, Table, delete, select, tuple_

from interlock.store.engines.database import Row
from interlock.store.tables import calls, decisions, head, metadata, notices, presence, sign_ins, tokens
from interlock.store.transaction import Head, Transaction

_ROWS_PER_READ = 2_000
_PASSING_TABLES = (calls, notices, presence, sign_ins)
"""These say who was signed in or just answered. Old rows of theirs would only revive what has ended."""


def copy_all(tx: Transaction, source: Connection) -> None:
    """Fill a database whose log is empty with the rows of `source`, which has the same schema."""
    for table in metadata.sorted_tables:
        if table is head or table in _PASSING_TABLES:
            continue
        if table is not decisions:  # Nothing may delete from the log, and it is empty.
            tx.write(delete(table))
        for rows in _pages(source, table):
            tx.insert(table, rows)
    tx.head = Head(*source.execute(select(head)).one()[1:])


def every_token(connection: Connection) -> list[Row]:
    return [row for page in _pages(connection, tokens) for row in page]


def keep_tokens(tx: Transaction, newer: list[Row]) -> None:
    """Add the tokens that are newer than a backup, so that one which was revoked does not come back."""
    tx.insert(tokens, newer, or_update=("revoked_at",))
    tx.head.token_version += 1


def forget_recent_calls(tx: Transaction) -> None:
    for table in _PASSING_TABLES:
        tx.write(delete(table))


def _pages(source: Connection, table: Table) -> Iterator[list[Row]]:
    key = list(table.primary_key)
    first_page = select(table).order_by(*key).limit(_ROWS_PER_READ)
    query = first_page
    while rows := source.execute(query).all():
        yield [tuple(row) for row in rows]
        query = first_page.where(tuple_(*key) > tuple(rows[-1]._mapping[column] for column in key))
