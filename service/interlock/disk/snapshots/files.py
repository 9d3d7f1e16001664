"""Finding the files at stake, and reading them into a draft."""

import io
import os
import sqlite3
import stat
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import IO
from urllib.parse import quote

from interlock.disk.snapshots.draft import ChangedError, Draft, too_large
from interlock.disk.snapshots.manifest import ABSENT, Entry, Kind
from interlock.disk.snapshots.records import Limits, SnapshotError

SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")
_SQLITE_HEADER = b"SQLite format 3\0"


def real_location(path: str) -> str:
    """`path` with no link among its folders. Its last name is kept, since a link is saved as a link."""
    folder, name = os.path.split(path.rstrip("/"))
    if name in ("", ".", ".."):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(folder), name)


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def open_regular(path: str) -> IO[bytes]:
    """Never follows a link, and never waits on a pipe that has taken the file's place."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise SnapshotError(f"{path} is no longer a regular file")
    return open(descriptor, "rb")


class Survey:
    """What is at some paths and below them. It reads no content, so it meets a limit quickly."""

    def __init__(self, limits: Limits, left_out: Iterable[str] = (), skips_unreadable: bool = False) -> None:
        self.found: dict[str, os.stat_result | None] = {}
        self.size = 0
        self.skips_unreadable = skips_unreadable
        self._limits = limits
        self._left_out = frozenset(left_out)

    def add_tree(self, top: str) -> None:
        pending = [top]
        while pending:
            path = pending.pop()
            if path in self._left_out or path in self.found:
                continue
            try:
                status = self.add(path, status_of(path))
                if status and stat.S_ISDIR(status.st_mode):
                    pending.extend(os.path.join(path, name) for name in os.listdir(path))
            except FileNotFoundError:
                continue  # The folder went while it was being listed.
            except PermissionError:
                if not self.skips_unreadable:
                    raise

    def add(self, path: str, status: os.stat_result | None) -> os.stat_result | None:
        self.found[path] = status
        if status and stat.S_ISREG(status.st_mode):
            self.size += status.st_size
        if self.size > self._limits.snapshot_bytes:
            raise too_large(self._limits)
        if len(self.found) > self._limits.snapshot_files:
            most = self._limits.snapshot_files
            raise SnapshotError(f"more is at stake than the {most:,} files that a snapshot holds")
        return status


def read_entries(survey: Survey, draft: Draft) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for path in sorted(survey.found):  # A database sorts before its side files, and is read with them.
        if path in entries:
            continue
        try:
            entries.update(_read(path, survey.found[path], draft))
        except FileNotFoundError:
            continue  # It went after the survey, so the call cannot lose it.
        except PermissionError:
            if not survey.skips_unreadable:
                raise
    return entries


def _read(path: str, status: os.stat_result | None, draft: Draft) -> dict[str, Entry]:
    if status is None:
        return {path: ABSENT}
    if stat.S_ISDIR(status.st_mode):
        return {path: described(Kind.FOLDER, status)}
    if stat.S_ISLNK(status.st_mode):
        return {path: Entry(Kind.LINK, target=os.readlink(path))}
    if not stat.S_ISREG(status.st_mode):
        return {}  # A socket, pipe or device holds no work.
    with open_regular(path) as file:
        if os.pread(file.fileno(), len(_SQLITE_HEADER), 0) != _SQLITE_HEADER:
            return {path: described(Kind.FILE, status, draft.add(file))}
    return _read_database(path, status, draft)


def described(kind: Kind, status: os.stat_result, content: tuple[str, ...] = ()) -> Entry:
    return Entry(kind, stat.S_IMODE(status.st_mode), (status.st_uid, status.st_gid), content)


def read_file(path: str, draft: Draft) -> Entry:
    try:
        with open_regular(path) as file:
            return described(Kind.FILE, os.fstat(file.fileno()), draft.add(file))
    except FileNotFoundError:
        return ABSENT


def _read_database(path: str, status: os.stat_result, draft: Draft) -> dict[str, Entry]:
    """A SQLite file and its side files, as they were at one moment.

    A missing side file is saved as absent, since a later one would corrupt the restored database.
    """
    side_files = [path + suffix for suffix in SQLITE_SIDE_FILES]
    with draft.rereading():
        versions = _versions([path, *side_files])
        entries = {each: read_file(each, draft) for each in [path, *side_files]}
        if _versions([path, *side_files]) != versions:
            raise ChangedError
        return entries
    # It is being written, so only SQLite can take a consistent copy. That copy needs no side file.
    with closing(sqlite3.connect(f"file:{quote(os.fsencode(path))}?mode=ro", uri=True)) as database:
        with suppress(sqlite3.Error):
            database.execute("BEGIN")
            database.execute("PRAGMA schema_version")  # Reading takes the lock that keeps the copy whole.
            copy = described(Kind.FILE, status, draft.add(io.BytesIO(database.serialize())))
            return {path: copy, **dict.fromkeys(side_files, ABSENT)}
        raise SnapshotError(f"{path} is being written, and its program does not let it be copied")


def _versions(paths: list[str]) -> list[tuple[int, int] | None]:
    return [status and (status.st_size, status.st_mtime_ns) for status in map(status_of, paths)]
