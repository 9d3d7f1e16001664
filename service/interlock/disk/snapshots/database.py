"""The SQLite file that holds all snapshots, and its pruning.

One file makes a snapshot of any number of files durable with one commit, and lets the hook, the server
and `interlock undo` share it with no locking of their own. It is opened for each piece of work, so a state
folder that has been deleted is never written to unseen.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from interlock.disk.snapshots.records import DAY_SECONDS, Limits, SnapshotError

_BUSY_TIMEOUT_SECONDS = 30
_ABANDONED_AFTER_SECONDS = DAY_SECONDS

# A snapshot is `saving` until its manifest is in. One that an undo took is `undoing` until the undo ends.
# The latest snapshot is the one with the highest `place`, whatever the clock has done.
# INVARIANT: a chunk is written in the same transaction as a use of it, and is deleted only with its last use.
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS snapshots (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    place INTEGER NOT NULL DEFAULT 0,
    taken_at REAL NOT NULL,
    project BLOB NOT NULL,
    label TEXT NOT NULL,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    summary TEXT NOT NULL DEFAULT '',
    size INTEGER NOT NULL DEFAULT 0,
    undoes TEXT NOT NULL DEFAULT ''
);
CREATE INDEX IF NOT EXISTS snapshots_by_project ON snapshots (project, place);
CREATE INDEX IF NOT EXISTS snapshots_by_place ON snapshots (place);
CREATE INDEX IF NOT EXISTS snapshots_by_time ON snapshots (taken_at);
CREATE INDEX IF NOT EXISTS snapshots_by_state ON snapshots (state);
CREATE TABLE IF NOT EXISTS manifests (snapshot INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS chunks (digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS uses (
    snapshot INTEGER NOT NULL, digest BLOB NOT NULL, PRIMARY KEY (snapshot, digest)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS uses_by_digest ON uses (digest);
CREATE TABLE IF NOT EXISTS unlogged_undos (id TEXT PRIMARY KEY, body TEXT NOT NULL);
PRAGMA user_version = 1;
COMMIT;
"""


@contextmanager
def connect(path: str) -> Iterator[sqlite3.Connection]:
    """Open the database, making it if need be. Any failure of the disk inside becomes a `SnapshotError`."""
    try:
        if not os.path.exists(path):
            _create_private(path)
        with closing(sqlite3.connect(path, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None)) as database:
            database.execute("PRAGMA journal_mode = TRUNCATE")
            database.execute("PRAGMA synchronous = FULL")
            if not database.execute("PRAGMA user_version").fetchone()[0]:
                database.executescript(_SCHEMA)
            yield database
    except sqlite3.Error as error:
        raise SnapshotError(f"the snapshots in {path} cannot be used: {error}") from error
    except OSError as error:
        raise SnapshotError(f"{error.filename or path}: {error.strerror}") from error


def _create_private(path: str) -> None:
    folder = os.path.dirname(path)
    state_dir = os.path.dirname(folder)
    os.makedirs(state_dir, mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    sqlite3.connect(path).close()  # A plain close of the file would drop the locks of other threads.
    os.chmod(path, 0o600)
    sync_folder(folder)
    sync_folder(state_dir)


def sync_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:  # It commits, or rolls back after an exception.
        yield


def prune(database: sqlite3.Connection, limits: Limits, sparing: int = 0) -> None:
    """Delete the oldest snapshots, but not number `sparing`, until the limits hold. Use a transaction."""
    now = time.time()
    expired = database.execute(
        """SELECT number FROM snapshots WHERE taken_at < :oldest AND state != 'saving' AND number != :sparing
           UNION SELECT number FROM snapshots WHERE state = 'saving' AND taken_at < :abandoned""",
        {"oldest": now - limits.age_seconds, "abandoned": now - _ABANDONED_AFTER_SECONDS, "sparing": sparing},
    ).fetchall()
    for (number,) in expired:
        if not _is_being_restored(database, number):
            delete(database, number)
    number = 0
    while _is_over(database, limits):
        (number,) = database.execute(
            "SELECT min(number) FROM snapshots WHERE state = 'saved' AND number > ?", [number]
        ).fetchone()
        if number is None:
            break
        if number != sparing and not _is_being_restored(database, number):
            delete(database, number)


def _is_being_restored(database: sqlite3.Connection, number: int) -> bool:
    query = """SELECT 1 FROM snapshots WHERE state IN ('saving', 'undoing')
               AND undoes = (SELECT id FROM snapshots WHERE number = ?)"""
    return database.execute(query, [number]).fetchone() is not None


def _is_over(database: sqlite3.Connection, limits: Limits) -> bool:
    (count,) = database.execute("SELECT count(*) FROM snapshots").fetchone()
    (pages,) = database.execute("PRAGMA page_count").fetchone()
    (free_pages,) = database.execute("PRAGMA freelist_count").fetchone()
    (page_bytes,) = database.execute("PRAGMA page_size").fetchone()
    return bool(count > limits.count or (pages - free_pages) * page_bytes > limits.total_bytes)


def delete(database: sqlite3.Connection, number: int) -> None:
    """Delete a snapshot, and the chunks that no other uses. It needs a transaction."""
    database.execute(
        """DELETE FROM chunks WHERE digest IN (SELECT digest FROM uses WHERE snapshot = :number)
           AND NOT EXISTS (SELECT 1 FROM uses WHERE digest = chunks.digest AND snapshot != :number)""",
        {"number": number},
    )
    database.execute("DELETE FROM uses WHERE snapshot = ?", [number])
    database.execute("DELETE FROM manifests WHERE snapshot = ?", [number])
    database.execute("DELETE FROM snapshots WHERE number = ?", [number])
