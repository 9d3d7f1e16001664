"""Restoring a snapshot.

An undo first saves all that it will replace, then restores files, and moves refs last. Every step compares
before it acts, so an undo that was killed is finished by running it again.
"""

import fcntl
import os
import shutil
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from interlock.disk.snapshots import database as tables
from interlock.disk.snapshots.draft import Draft, read_manifest
from interlock.disk.snapshots.files import SQLITE_SIDE_FILES, Survey, read_entries
from interlock.disk.snapshots.manifest import Content, Entry, Kind, Manifest, SavedRepository
from interlock.disk.snapshots.plan import Plan, Step, strays_in_git_folders
from interlock.disk.snapshots.protection import protected_among
from interlock.disk.snapshots.records import Origin, Snapshot
from interlock.disk.snapshots.rewinding import Rewind, is_there
from interlock.disk.snapshots.saving import drafting, require_room
from interlock.disk.snapshots.snapshots import Snapshots
from interlock.disk.snapshots.writing import carry_out
from interlock.model.paths import is_within
from interlock.policy.policy import Policy

Action = Literal["restore", "overwrite", "remove", "reset"]
_PROTECTED = "it is or holds the settings or state of Interlock or of an agent"


@dataclass(frozen=True, slots=True)
class Change:
    action: Action
    subject: str
    """An absolute path. For `reset`, words that say what in git goes back, and to where."""


@dataclass(slots=True)
class Outcome:
    """What an undo does or would do. It names files, and never quotes them."""

    snapshot: Snapshot
    changes: list[Change] = field(default_factory=list)
    refused: list[tuple[str, str]] = field(default_factory=list)
    """Each path that is left as it is, with the reason."""
    saved_as: str = ""
    """The id of the snapshot that undoes this undo. It is "" if nothing was changed."""


def preview(snapshots: Snapshots, snapshot_id: str, policy: Policy) -> Outcome:
    """What `restore` would do now."""
    snapshot = snapshots.get(snapshot_id)
    with tables.connect(snapshots.path) as database:
        undo = _Undo(snapshots, database, snapshot, policy)
        undo.plan({})
        return undo.outcome


def restore(snapshots: Snapshots, snapshot_id: str, policy: Policy, by: str = "") -> Outcome:
    """Restore a snapshot, but for the paths that `policy` keeps agents from changing. `by` is for the log."""
    snapshot = snapshots.get(snapshot_id)
    with tables.connect(snapshots.path) as database, _one_at_a_time(snapshots) as scratch_folder:
        undo = _Undo(snapshots, database, snapshot, policy)
        undo.run(scratch_folder, by)
        return undo.outcome


@contextmanager
def _one_at_a_time(snapshots: Snapshots) -> Iterator[str]:
    """Yields a private scratch folder."""
    folder = os.path.dirname(snapshots.path)
    lock = os.open(os.path.join(folder, "undo.lock"), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        scratch_folder = os.path.join(folder, "scratch")
        shutil.rmtree(scratch_folder, ignore_errors=True)  # What a killed undo left.
        os.makedirs(scratch_folder, mode=0o700, exist_ok=True)
        yield scratch_folder
    finally:
        os.close(lock)


class _Undo:
    def __init__(
        self, snapshots: Snapshots, database: sqlite3.Connection, snapshot: Snapshot, policy: Policy
    ):
        self.outcome = Outcome(snapshot)
        self._snapshots = snapshots
        self._database = database
        self._snapshot = snapshot
        self._policy = policy
        self._manifest = read_manifest(database, snapshot.id)
        self._rewinds: list[Rewind] = []
        self._missing: list[SavedRepository] = []
        for saved in self._manifest.repositories:
            if is_there(saved):
                self._rewinds.append(Rewind(saved))
            else:
                self._missing.append(saved)

    def run(self, scratch_folder: str, by: str) -> None:
        snapshot = self._snapshot
        interrupted = self._snapshots.interrupted_undo(snapshot.project)
        resumes = interrupted if interrupted and interrupted.undoes == snapshot.id else None
        origin = Origin(snapshot.project, f"interlock undo {snapshot.id}")
        with drafting(self._snapshots, self._database, origin, undoes=snapshot.id) as draft:
            tracked_files: dict[str, Entry] = {}
            for rewind in self._rewinds:
                rewind.require_unlocked()
                rewind.bring_back_objects(self._database, self._other_packs(rewind.saved))
                tracked_files |= rewind.tracked_files(draft, self._snapshots.limits, scratch_folder)
            steps = self.plan(tracked_files)
            if not (self.outcome.changes or resumes):
                draft.discard()
                return
            replaced = self._save_what_is_replaced(steps, draft)
            self.outcome.saved_as = draft.begin_undo(replaced, snapshot, by, resumes).id
        carry_out(steps, self._database)
        # The files may have brought a deleted repository back.
        revived = [Rewind(saved) for saved in self._missing if is_there(saved)]
        for rewind in revived:
            rewind.bring_back_objects(self._database, self._other_packs(rewind.saved))
        for rewind in (*self._rewinds, *revived):
            rewind.move_refs()
        draft.end_undo()

    def plan(self, tracked_files: dict[str, Entry]) -> list[Step]:
        """The steps for files. It also fills in the outcome."""
        indexes = {path: entry for rewind in self._rewinds for path, entry in rewind.index_entries.items()}
        entries = tracked_files | self._manifest.entries | indexes
        if not self._snapshot.undoes:  # What an undo saves of a `.git` folder is only a part of it.
            entries |= strays_in_git_folders(entries)
        plan = Plan(entries)
        self.outcome.refused += plan.refused.items()
        for saved in self._missing:
            if entries.keys().isdisjoint([saved.git_folder, os.path.join(saved.work_tree, ".git")]):
                self.outcome.refused.append((saved.work_tree, "its git repository is no longer there"))
        steps = self._permitted(plan.steps)
        self._note_file_changes([step for step in steps if step.path not in indexes])
        self._note_git_changes({step.path for step in steps})
        return steps

    def _note_file_changes(self, steps: list[Step]) -> None:
        parents = {os.path.dirname(step.path) for step in steps}
        for step in steps:
            is_implied = step.path in parents and not step.found
            if not is_implied:
                self.outcome.changes.append(Change(_action(step), step.path))

    def _note_git_changes(self, changed_paths: set[str]) -> None:
        for rewind in self._rewinds:
            subjects = [rewind.describe(ref) for ref in rewind.changed_refs]
            if not changed_paths.isdisjoint(rewind.index_entries):
                subjects.append("what is staged")
            if rewind.moves_files:
                subjects.append("the tracked files, to match that commit")
            work_tree = rewind.saved.work_tree
            place = "" if work_tree == self._snapshot.project else f" in {work_tree}"
            self.outcome.changes += [Change("reset", subject + place) for subject in subjects]

    def _permitted(self, steps: list[Step]) -> list[Step]:
        state_dir = os.path.realpath(self._snapshots.state_dir)
        reaches = {step.path: self._reach(step) for step in steps}
        paths = [path for reach in reaches.values() for path in reach]
        protected = protected_among(paths, self._policy, self._snapshot.project)
        protected.update(path for path in paths if is_within(path, state_dir))
        permitted = []
        skipped = set()
        for step in steps:
            if not protected.isdisjoint(reaches[step.path]):
                self.outcome.refused.append((step.path, _PROTECTED))
                skipped.add(step.path)
            elif step.is_in_new_folder and os.path.dirname(step.path) in skipped:
                skipped.add(step.path)
            else:
                permitted.append(step)
        return permitted

    def _reach(self, step: Step) -> list[str]:
        """The paths whose content a step changes. Making a folder, or setting its mode, changes none."""
        if step.only_sets_mode or (step.wanted.kind in (Kind.FOLDER, Kind.PARENT) and not step.found):
            return []
        if not (step.found and stat.S_ISDIR(step.found.st_mode)):
            return [step.path]
        inside = Survey(self._snapshots.limits)
        inside.add_tree(step.path)
        return list(inside.found)

    def _save_what_is_replaced(self, steps: list[Step], draft: Draft) -> Manifest:
        indexes = {path for rewind in self._rewinds for path in rewind.index_entries}
        survey = Survey(self._snapshots.limits)
        for step in steps:
            if step.only_sets_mode:
                survey.add(step.path, step.found)
            elif not step.is_in_new_folder and step.path not in indexes:
                survey.add_tree(step.path)
                owner, dash, suffix = step.path.rpartition("-")
                if dash + suffix in SQLITE_SIDE_FILES and owner in self._manifest.entries:
                    survey.add_tree(owner)  # A side file is of no use without its database.
        require_room(self._snapshots, survey.size)
        repositories = tuple(rewind.save_what_it_replaces(draft) for rewind in self._rewinds)
        return Manifest(read_entries(survey, draft), repositories)

    def _other_packs(self, saved: SavedRepository) -> Iterator[Content]:
        """The packs that the project's other snapshots took from the same repository."""
        for snapshot in self._snapshots.list(self._snapshot.project, limit=self._snapshots.limits.count):
            for other in read_manifest(self._database, snapshot.id).repositories:
                if other.git_folder == saved.git_folder:
                    yield from other.packs


def _action(step: Step) -> Action:
    if step.wanted.kind is Kind.ABSENT:
        return "remove"
    return "overwrite" if step.found else "restore"
