"""Telling a whole SQLite file from a plain copy of one that was in use.

While a file is in use, its newest writes are only in the write-ahead log beside it, so a copy lacks them.
The file's `user_version` therefore holds a mark, made from its inode, until the last process closes it.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

NOT_IN_USE = 0
_LARGEST_MARK = 2**31 - 1


def problem_with_copy(file: Path) -> str | None:
    """Why a file that no process of ours has opened yet cannot be trusted to be whole, if it cannot."""
    has_log = log_of(file).exists()
    try:
        with closing(sqlite3.connect(file)) as driver:
            is_marked_elsewhere = stored_mark(driver) not in (NOT_IN_USE, mark_of(file))
            has_schema = driver.execute("SELECT 1 FROM sqlite_master WHERE name = 'head'").fetchone()
    except sqlite3.DatabaseError as error:
        return f"{file} cannot be read: {error}"
    remedy = "copy a database with `interlock backup`"
    if is_marked_elsewhere and not has_log:
        return f"{file} was copied while it was in use, and lacks the entries in its -wal file; {remedy}"
    if not has_schema:
        return f"{file} holds none of Interlock's tables; {remedy}"
    return None


def log_of(file: Path) -> Path:
    return Path(f"{file}-wal")


def mark_of(file: Path) -> int:
    return file.stat().st_ino % _LARGEST_MARK + 1


def stored_mark(driver: sqlite3.Connection) -> int:
    return int(driver.execute("PRAGMA user_version").fetchone()[0])
