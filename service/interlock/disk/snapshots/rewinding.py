"""Putting a repository's objects, refs, stashes and tracked files back. Each step can be run twice."""

import os
import sqlite3
import tempfile
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from interlock.disk.git import Deadline, Git, GitError
from interlock.disk.snapshots.draft import Draft, read_content
from interlock.disk.snapshots.files import Survey, read_entries
from interlock.disk.snapshots.manifest import ABSENT, STASH, Content, Entry, Kind, SavedRepository, Stash
from interlock.disk.snapshots.records import Limits, SnapshotError
from interlock.disk.snapshots.repositories import (
    Refs,
    as_input,
    git_folder_of,
    is_branch,
    naming_repository,
    save_repository,
)
from interlock.model.stakes import RepositoryStake

_RESTORE_SECONDS = 600
_REFLOG_MESSAGE = "interlock undo"
_NO_MODE = b"000000"
_SUBMODULE_MODE = b"160000"


def is_there(saved: SavedRepository) -> bool:
    """Whether the repository is still where it was, and no link has put another in its place."""
    with suppress(GitError):
        git_folder = git_folder_of(Git(saved.work_tree, Deadline(_RESTORE_SECONDS)))
        return git_folder == saved.git_folder and os.path.realpath(saved.work_tree) == saved.work_tree
    return False


class Rewind:
    """The way from a repository as it is now to how it was saved."""

    def __init__(self, saved: SavedRepository) -> None:
        self.saved = saved
        self._git = Git(saved.work_tree, Deadline(_RESTORE_SECONDS))
        with naming_repository(saved.work_tree):
            self._now = now = Refs(self._git)
            self._stashes_now = now.stashes() if saved.stashes is not None else ()
        self._refs = {name: tip for name, tip in saved.refs.items() if now.objects.get(name, "") != tip}
        self._head = saved.head or now.head
        self._head_commit = (
            (now.objects | saved.refs).get(self._head, "") if is_branch(self._head) else self._head
        )
        self._index_changes = bytearray()

    @property
    def changed_refs(self) -> list[str]:
        names = list(self._refs)
        if self._head != self._now.head:
            names.append("HEAD")
        if self._stashes() != list(self._stashes_now):
            names.append(STASH)
        return names

    @property
    def moves_files(self) -> bool:
        """Whether tracked files must follow HEAD. After an amend or a soft reset they stay as they are."""
        saved, now = self.saved, self._now
        if self._head_commit == now.head_commit or saved.git_folder == saved.work_tree:
            return False
        are_both_detached = bool(saved.head) and not (is_branch(saved.head) or is_branch(now.head))
        return saved.moves_files or not (saved.head == now.head or are_both_detached)

    @property
    def index_entries(self) -> dict[str, Entry]:
        return {os.path.join(self.saved.git_folder, name): entry for name, entry in self.saved.index.items()}

    def require_unlocked(self) -> None:
        lock = os.path.join(self.saved.git_folder, "index.lock")
        if (self.saved.index or self.moves_files) and os.path.lexists(lock):
            raise SnapshotError(f"git is at work in {self.saved.work_tree}; if it is not, remove {lock}")

    def bring_back_objects(self, database: sqlite3.Connection, other_packs: Iterable[Content]) -> None:
        """`other_packs` are tried if some history, which other refs held at the time, has gone since."""
        with naming_repository(self.saved.work_tree):
            for pack in self.saved.packs:
                self._unpack(database, pack)
            if self._is_whole():
                return
            for pack in other_packs:
                self._unpack(database, pack)
            if not self._is_whole():
                raise GitError("the history under the saved commits is gone; fetch it, and then undo again")

    def tracked_files(self, draft: Draft, limits: Limits, scratch_folder: str) -> dict[str, Entry]:
        """The files that differ between HEAD now and HEAD as it was, as git would check them out."""
        if not self.moves_files:
            return {}
        removed = set()
        checked_out = bytearray()
        with naming_repository(self.saved.work_tree):
            trees = [commit or self._empty_tree() for commit in (self._now.head_commit, self._head_commit)]
            fields = self._git.run("diff-tree", "-r", "-z", "--no-renames", *trees).split(b"\0")
            for change, name in zip(fields[0::2], fields[1::2], strict=False):
                old_mode, mode, _, blob, _ = change.removeprefix(b":").split()
                index_line = b"%s %s\t%s\0" % (mode, blob, name)
                self._index_changes += index_line
                if _SUBMODULE_MODE in (old_mode, mode):
                    continue
                if mode == _NO_MODE:
                    removed.add(_inside(self.saved.work_tree, os.fsdecode(name)))
                else:
                    checked_out += index_line
            entries = dict.fromkeys(_with_emptied_folders(removed), ABSENT)
            return entries | self._check_out(bytes(checked_out), draft, limits, scratch_folder)

    def save_what_it_replaces(self, draft: Draft) -> SavedRepository:
        """It leaves out what the restored refs will keep alive."""
        stake = RepositoryStake(
            self.saved.work_tree,
            saves_index=bool(self.saved.index) or self.moves_files,
            refs=(*self.changed_refs, *(["HEAD"] if self.saved.head else [])),
            keeps=tuple(filter(None, self._refs.values())),
        )
        brought_back = [stash.commit for stash in self._stashes() if stash not in self._stashes_now]
        return replace(save_repository(stake, draft), absent_stashes=tuple(brought_back))

    def move_refs(self) -> None:
        """The last step, since until it is done a second attempt can still work out which files to move."""
        git = self._git
        with naming_repository(self.saved.work_tree):
            if self._index_changes and not self.saved.index:
                git.run("update-index", "-z", "--index-info", stdin=bytes(self._index_changes))
            updates = [
                f"update {name} {tip}" if tip else f"delete {name}" for name, tip in self._refs.items()
            ]
            if updates:
                git.run("update-ref", "-m", _REFLOG_MESSAGE, "--stdin", stdin=as_input(updates))
            if self._head != self._now.head:
                if is_branch(self._head):
                    git.run("symbolic-ref", "-m", _REFLOG_MESSAGE, "HEAD", self._head)
                else:
                    git.run("update-ref", "-m", _REFLOG_MESSAGE, "--no-deref", "HEAD", self._head)
            if STASH in self.changed_refs:
                self._put_stashes_back()

    def _stashes(self) -> list[Stash]:
        """The saved stashes in their order, and on top of them any that have been made since."""
        saved = self.saved.stashes or ()
        known = {*(stash.commit for stash in saved), *self.saved.absent_stashes}
        return [*saved, *dict.fromkeys(stash for stash in self._stashes_now if stash.commit not in known)]

    def _put_stashes_back(self) -> None:
        """The list only grows at its top, so all are pushed again, and then the old entries are dropped."""
        git = self._git
        wanted = self._stashes()
        for stash in wanted:
            git.run("update-ref", "--create-reflog", "-m", stash.message or "stash", STASH, stash.commit)
        if not wanted:
            git.run("update-ref", "-d", STASH)
            return
        old_places = range(len(wanted), len(Refs(git).stashes()))
        if old_entries := [f"{STASH}@{{{place}}}" for place in reversed(old_places)]:
            git.run("reflog", "delete", "--rewrite", *old_entries)

    def _unpack(self, database: sqlite3.Connection, pack: Content) -> None:
        self._git.run("unpack-objects", "-q", stdin=b"".join(read_content(database, pack)))

    def _is_whole(self) -> bool:
        tips = {
            self._head_commit,
            *self._refs.values(),
            *(stash.commit for stash in self.saved.stashes or ()),
        }
        arguments = ["--objects", "--quiet", "--missing=allow-promisor", "--stdin", "--not", "--all"]
        try:
            self._git.run("rev-list", *arguments, stdin=as_input(tips - {""}))
        except GitError:
            return False
        return True

    def _empty_tree(self) -> str:
        return self._git.run("hash-object", "-t", "tree", "--stdin").decode().strip()

    def _check_out(
        self, index_lines: bytes, draft: Draft, limits: Limits, scratch_folder: str
    ) -> dict[str, Entry]:
        """Git writes the files into a folder apart, from which they are restored like any others."""
        with tempfile.TemporaryDirectory(dir=scratch_folder) as folder:
            top = os.path.join(folder, "files")
            own_index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            self._git.run(
                "update-index", "--no-split-index", "-z", "--index-info", stdin=index_lines, env=own_index
            )
            self._git.run("checkout-index", "--all", f"--prefix={top}/", env=own_index)
            survey = Survey(limits)
            survey.add_tree(top)
            entries = read_entries(survey, draft)
        del entries[top]
        owner = os.stat(self.saved.work_tree)
        return {
            _inside(self.saved.work_tree, path.removeprefix(f"{top}/")): (
                Entry(Kind.PARENT)
                if entry.kind is Kind.FOLDER
                else replace(entry, owner=(owner.st_uid, owner.st_gid))
            )
            for path, entry in entries.items()
        }


def _with_emptied_folders(files: set[str]) -> set[str]:
    """Git removes a folder together with the last file in it."""
    removed = set(files)
    folders = {os.path.dirname(path) for path in files}
    while folders:
        emptied = {
            folder
            for folder in folders
            if os.path.isdir(folder)
            and not os.path.islink(folder)
            and all(os.path.join(folder, name) in removed for name in os.listdir(folder))
        }
        removed |= emptied
        folders = {os.path.dirname(folder) for folder in emptied}
    return removed


def _inside(work_tree: str, name: str) -> str:
    if {"", ".", "..", ".git"} & set(name.lower().split("/")):
        raise SnapshotError(f"a commit in {work_tree} has the path {name!r}, which git does not allow")
    return os.path.join(work_tree, name)
