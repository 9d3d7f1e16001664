"""A snapshot while it is being written, and the reading of one that has been."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import IO

from interlock.disk.snapshots import database as tables
from interlock.disk.snapshots.manifest import Content, Manifest
from interlock.disk.snapshots.records import Limits, Origin, Snapshot, SnapshotError, Undo

CHUNK_BYTES = 1 << 20
_BATCH_BYTES = 16 << 20
"""How much is written in one transaction, so that a large snapshot does not hold up small ones."""
_ID_BYTES = 6
_MAX_LABEL = 1_000


def too_large(limits: Limits) -> SnapshotError:
    return SnapshotError(
        f"more is at stake than the {limits.snapshot_bytes >> 20:,} MiB that a snapshot holds"
    )


class Draft:
    """Collects content, and then becomes a snapshot. A small one takes a single transaction."""

    def __init__(
        self, database: sqlite3.Connection, limits: Limits, origin: Origin, undoes: str = ""
    ) -> None:
        self.id = os.urandom(_ID_BYTES).hex()
        self._database = database
        self._limits = limits
        self._project = os.path.realpath(origin.project)
        self._texts = _storable(origin.label), _storable(origin.session), _storable(origin.agent)
        self._undoes = undoes
        self._taken_at = time.time()
        self._number: int | None = None
        self._size = 0
        self._batch: dict[bytes, bytes] = {}
        self._batch_bytes = 0

    def add(self, stream: IO[bytes]) -> Content:
        digests = []
        while chunk := stream.read(CHUNK_BYTES):
            self._size += len(chunk)
            if self._size > self._limits.snapshot_bytes:
                raise too_large(self._limits)
            digest = hashlib.sha256(chunk).digest()
            digests.append(digest.hex())
            self._batch[digest] = chunk
            self._batch_bytes += len(chunk)
            if self._batch_bytes >= _BATCH_BYTES:
                with tables.transaction(self._database):
                    self._write_batch()
        return tuple(digests)

    @contextmanager
    def rereading(self) -> Iterator[None]:
        """What is added inside does not count towards the limit if it has to be read again."""
        size = self._size
        try:
            yield
        except ChangedError:
            self._size = size

    def finish(self, manifest: Manifest) -> Snapshot:
        with tables.transaction(self._database):
            return self._complete(manifest, "saved")

    def begin_undo(self, manifest: Manifest, target: Snapshot, by: str, resumes: Snapshot | None) -> Snapshot:
        """Finish as the snapshot that an undo takes first. Returns the one that undoes the undo.

        If the undo `resumes` an interrupted attempt, that attempt's snapshot knows how things stood before,
        and stays the latest. This one only keeps whatever has changed since.
        """
        with tables.transaction(self._database):
            if not self._database.execute("SELECT 1 FROM snapshots WHERE id = ?", [target.id]).fetchone():
                raise SnapshotError(f"snapshot {target.id} has just been pruned")
            snapshot = self._complete(manifest, "undoing")
            if resumes:
                self._make_latest(resumes.id)
                return resumes
            about = target.id, target.project, target.label, target.session, target.agent, target.summary
            undo = json.dumps(asdict(Undo(self.id, self._taken_at, *about, by)))
            self._database.execute("INSERT INTO unlogged_undos VALUES (?, ?)", [self.id, undo])
            return snapshot

    def end_undo(self) -> None:
        statement = "UPDATE snapshots SET state = 'saved' WHERE state = 'undoing' AND undoes = ?"
        self._database.execute(statement, [self._undoes])

    def discard(self) -> None:
        """Give back the room that an unfinished draft took. If that fails, pruning does it later."""
        if self._number is not None:
            with suppress(sqlite3.Error), tables.transaction(self._database):
                query = "SELECT number FROM snapshots WHERE id = ? AND state = 'saving'"
                for (number,) in self._database.execute(query, [self.id]).fetchall():
                    tables.delete(self._database, number)

    def _make_latest(self, snapshot_id: str) -> None:
        statement = "UPDATE snapshots SET place = (SELECT max(place) + 1 FROM snapshots) WHERE id = ?"
        self._database.execute(statement, [snapshot_id])

    def _complete(self, manifest: Manifest, state: str) -> Snapshot:
        number = self._write_batch()
        summary = manifest.summary()
        self._database.execute("INSERT INTO manifests VALUES (?, ?)", [number, manifest.encode()])
        updated = self._database.execute(
            "UPDATE snapshots SET state = ?, summary = ?, size = ? WHERE number = ?",
            [state, summary, self._size, number],
        )
        if not updated.rowcount:
            raise SnapshotError("the snapshot was pruned before it was complete")
        self._make_latest(self.id)
        tables.prune(self._database, self._limits, sparing=number)
        return Snapshot(
            self.id, self._taken_at, self._project, *self._texts, summary, self._size, self._undoes
        )

    def _write_batch(self) -> int:
        """Returns the number of the snapshot's row, which the first batch makes."""
        if self._number is None:
            self._number = self._database.execute(
                """INSERT INTO snapshots (id, state, taken_at, project, label, session, agent, undoes)
                   VALUES (?, 'saving', ?, ?, ?, ?, ?, ?)""",
                [self.id, self._taken_at, os.fsencode(self._project), *self._texts, self._undoes],
            ).lastrowid
        assert self._number is not None
        self._database.executemany("INSERT OR IGNORE INTO chunks VALUES (?, ?)", self._batch.items())
        uses = [(self._number, digest) for digest in self._batch]
        self._database.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?)", uses)
        self._batch.clear()
        self._batch_bytes = 0
        return self._number


class ChangedError(Exception):
    """A file changed while it was being read."""


def _storable(text: str) -> str:
    return text[:_MAX_LABEL].encode(errors="backslashreplace").decode()


def read_manifest(database: sqlite3.Connection, snapshot_id: str) -> Manifest:
    query = "SELECT body FROM manifests WHERE snapshot = (SELECT number FROM snapshots WHERE id = ?)"
    row = database.execute(query, [snapshot_id]).fetchone()
    if row is None:
        raise SnapshotError(f"snapshot {snapshot_id} has just been pruned")
    return Manifest.decode(row[0])


def read_content(database: sqlite3.Connection, content: Content) -> Iterator[bytes]:
    for digest in content:
        row = database.execute("SELECT data FROM chunks WHERE digest = ?", [bytes.fromhex(digest)]).fetchone()
        if row is None or hashlib.sha256(row[0]).hexdigest() != digest:
            raise SnapshotError("the snapshot is damaged: some of its content is missing or has changed")
        yield row[0]
