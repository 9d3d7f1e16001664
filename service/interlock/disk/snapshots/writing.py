"""Carrying out a plan. No link is followed, and each file is either as it was or whole."""

import os
import shutil
import sqlite3
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby

from interlock.disk.snapshots.draft import read_content
from interlock.disk.snapshots.manifest import Entry, Kind
from interlock.disk.snapshots.plan import Step
from interlock.disk.snapshots.records import SnapshotError

_UNFINISHED_NAME = ".interlock-undo.tmp"
"""One name for all, so that the next attempt clears away what a killed one left."""
_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_PASS_THROUGH_FOLDER = _OPEN_FOLDER | getattr(os, "O_PATH", 0)


def carry_out(steps: Sequence[Step], database: sqlite3.Connection) -> None:
    for folder_path, group in groupby(steps, key=lambda step: os.path.dirname(step.path)):
        with _opened(folder_path) as folder, _writable(folder):
            for step in group:
                with _naming(step.path):
                    _carry_out(step, folder, database)
    # A folder's own mode comes last, and the deepest first, since it may forbid writing in the folder.
    for step in reversed(steps):
        if step.wanted.kind is Kind.FOLDER:
            with _opened(step.path) as folder:
                _set_owner_and_mode(folder, step.wanted)


def _carry_out(step: Step, folder: int, database: sqlite3.Connection) -> None:
    name = os.path.basename(step.path)
    wanted = step.wanted
    if step.only_sets_mode:
        return
    if wanted.kind in (Kind.FILE, Kind.LINK):
        _write_unfinished(wanted, folder, database)
        if step.found and stat.S_ISDIR(step.found.st_mode):
            _remove_tree(name, folder)
        os.replace(_UNFINISHED_NAME, name, src_dir_fd=folder, dst_dir_fd=folder)
        return
    if step.found and stat.S_ISDIR(step.found.st_mode):
        _remove_tree(name, folder)
    elif step.found:
        os.unlink(name, dir_fd=folder)
    if wanted.kind is not Kind.ABSENT:
        os.mkdir(name, 0o700 if wanted.kind is Kind.FOLDER else 0o777, dir_fd=folder)


def _remove_tree(name: str, folder: int) -> None:
    for _, _, _, inner in os.fwalk(name, dir_fd=folder):
        if not os.fstat(inner).st_mode & stat.S_IWUSR:
            os.fchmod(inner, stat.S_IRWXU)  # Nothing can be removed from a read-only folder.
    shutil.rmtree(name, dir_fd=folder)


def _write_unfinished(wanted: Entry, folder: int, database: sqlite3.Connection) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_UNFINISHED_NAME, dir_fd=folder)
    if wanted.kind is Kind.LINK:
        os.symlink(wanted.target, _UNFINISHED_NAME, dir_fd=folder)
        return
    descriptor = os.open(_UNFINISHED_NAME, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(read_content(database, wanted.content))
            file.flush()
            _set_owner_and_mode(descriptor, wanted)
    except BaseException:
        os.unlink(_UNFINISHED_NAME, dir_fd=folder)
        raise


def _set_owner_and_mode(descriptor: int, wanted: Entry) -> None:
    mode = wanted.mode
    if wanted.owner:
        try:
            os.fchown(descriptor, *wanted.owner)
        except OSError:  # Only root gives files away. What ran as its owner must not run as this user.
            mode &= ~(stat.S_ISUID | stat.S_ISGID)
    os.fchmod(descriptor, mode)


@contextmanager
def _opened(path: str) -> Iterator[int]:
    """A folder's descriptor, reached one name at a time, so that a link on the way is an error."""
    with _naming(path):
        folder = os.open("/", _PASS_THROUGH_FOLDER)
        try:
            for name in filter(None, path.split("/")):
                inner = os.open(name, _PASS_THROUGH_FOLDER, dir_fd=folder)
                os.close(folder)
                folder = inner
            descriptor = os.open(".", _OPEN_FOLDER, dir_fd=folder)
        finally:
            os.close(folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _writable(folder: int) -> Iterator[None]:
    """Lets the owner write in a read-only folder for a moment."""
    status = os.fstat(folder)
    if status.st_mode & stat.S_IWUSR or status.st_uid != os.geteuid():
        yield
        return
    os.fchmod(folder, status.st_mode | stat.S_IWUSR)
    try:
        yield
    finally:
        os.fchmod(folder, status.st_mode)


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SnapshotError(f"{path} cannot be restored: {error.strerror or error}") from error
