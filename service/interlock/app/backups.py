"""Backing a database up to one SQLite file, and restoring it. These block, and need no running service."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from interlock.app.entries import entries_for, subject_of
from interlock.model.decisions import DecisionKind
from interlock.model.grants import GrantState, Scope
from interlock.store import backups, chain, decisions, departures, grants, prompts, tables
from interlock.store.chain import Verification
from interlock.store.copies import problem_with_copy
from interlock.store.engines import Database, DatabaseError, connect
from interlock.store.engines.database import Row
from interlock.store.store import migrated
from interlock.store.transaction import Transaction

_WITH_LOG = ("", "-wal")
"""The endings of a SQLite file and its write-ahead log."""
_ACTOR = "(restore)"
"""Who the log says revoked an approval. No token can have a name with parentheses."""


@dataclass(frozen=True, slots=True)
class Restoration:
    log: Verification
    ended_grants: int
    set_aside: Path | None = None
    """Where the SQLite file that was replaced now is."""


def back_up(location: str, file: Path) -> Verification:
    """Write all that a database holds at one moment to a new file, which appears whole or not at all."""
    if file.exists():
        raise DatabaseError(f"{file} exists; name a new file")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".interlock-") as folder:
        draft = Path(folder, "backup.db")
        with closing(migrated(location)) as database, closing(migrated(str(draft))) as copy:
            with database.frozen_view() as source, _writing(copy) as tx:
                backups.copy_all(tx, source)
            verification = _verified(copy)
        os.replace(draft, file)
    return verification


def restore(location: str, file: Path) -> Restoration:
    """Restore a backup, which is left as it is.

    Nothing may erase a log. So a SQLite file is set aside whole, and a Postgres database must be a new one.
    """
    with _opened_backup(file) as (backup, verification), closing(connect(location)) as target:
        if target.file is None:
            return Restoration(verification, _restore_into(location, backup, tokens=[]))
        target.close()
        tokens = _tokens_of_stopped(target.file)
        with tempfile.TemporaryDirectory(dir=target.file.parent, prefix=".interlock-") as folder:
            draft = Path(folder, "restored.db")
            ended = _restore_into(str(draft), backup, tokens)
            set_aside = _set_aside(target.file)
            os.replace(draft, target.file)
        return Restoration(verification, ended, set_aside)


@contextmanager
def _opened_backup(file: Path) -> Iterator[tuple[Database, Verification]]:
    """A copy of a backup whose log is intact. Opening the file itself might migrate it."""
    if problem := problem_with_copy(file):
        raise DatabaseError(problem)
    with tempfile.TemporaryDirectory() as folder:
        working_copy = Path(folder, "backup.db")
        for ending in _WITH_LOG:
            if os.path.exists(f"{file}{ending}"):
                shutil.copyfile(f"{file}{ending}", f"{working_copy}{ending}")
        with closing(migrated(str(working_copy))) as backup:
            verification = _verified(backup)
            if verification.problem:
                raise DatabaseError(f"the log in {file} is damaged: {verification.problem}")
            yield backup, verification


def _restore_into(location: str, backup: Database, tokens: list[Row]) -> int:
    """Returns how many grants it ended."""
    with closing(migrated(location)) as target, backup.frozen_view() as source, _writing(target) as tx:
        if tx.head.position:
            raise DatabaseError("that database has a log, which nothing may erase; restore into a new one")
        backups.copy_all(tx, source)
        backups.keep_tokens(tx, tokens)
        return _end_grants(tx)


def _tokens_of_stopped(file: Path) -> list[Row]:
    """The tokens in a SQLite file that no server is using. One that is empty or damaged has none."""
    if problem_with_copy(file):
        return []
    with closing(migrated(str(file))) as database, database.frozen_view() as connection:
        tokens = backups.every_token(connection)
    if os.path.exists(f"{file}-wal"):
        raise DatabaseError(f"{file} is in use; run `interlock stop` first")
    return tokens


def _set_aside(file: Path) -> Path | None:
    if not file.stat().st_size:
        return None
    aside = file.with_name(f"replaced-{time.time_ns()}.db")
    for ending in _WITH_LOG:
        if os.path.exists(f"{file}{ending}"):
            os.replace(f"{file}{ending}", f"{aside}{ending}")
    return aside


def settle_restored(location: str) -> Restoration:
    """Make safe a database that other tools have restored, such as `pg_restore`."""
    with closing(migrated(location)) as database:
        verification = _verified(database)
        with _writing(database) as tx:
            backups.forget_recent_calls(tx)
            return Restoration(verification, _end_grants(tx))


def _verified(database: Database) -> Verification:
    with database.frozen_view() as connection:
        return chain.verify(connection)


@contextmanager
def _writing(database: Database) -> Iterator[Transaction]:
    with database.transaction() as connection:
        tx = Transaction(database, connection)
        yield tx
        tx.flush()


def _end_grants(tx: Transaction) -> int:
    """End every approval, and every departure for one use. Each may have been spent since the backup."""
    column = tables.grants.c
    open_grants = tx.connection.execute(select(tables.grants).where(column.ended_at.is_(None))).all()
    approvals = [row for row in open_grants if row.prompt_id]
    for row in approvals:
        if prompt := prompts.get(tx.connection, row.prompt_id):
            revocation = entries_for(
                DecisionKind.REVOCATION,
                subject_of(prompt),
                tx.head.policy_revision,
                reviewer=_ACTOR,
                scope=Scope(row.scope),
            )
            decisions.append(tx, revocation)
    grants.end(tx, [row.position for row in approvals], GrantState.REVOKED)

    sessions = {row.session_id for row in open_grants if not row.prompt_id and row.scope == Scope.ONCE}
    for_one_use = [
        departure
        for session_id in sessions
        for departure in departures.open_in(tx.connection, session_id)
        if departure.scope is Scope.ONCE
    ]
    departures.end(tx, for_one_use, GrantState.REVOKED)
    return len(approvals) + len(for_one_use)
