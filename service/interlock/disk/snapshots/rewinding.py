"""Putting a repository's objects, refs, stashes and tracked files back. Each step can be run twice."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from interlock.disk.git import Deadline, Git, GitError, as_input
from interlock.disk.snapshots.draft import Draft, read_content
from interlock.disk.snapshots.manifest import STASH, Content, Entry, SavedRepository, Stash
from interlock.disk.snapshots.records import Limits, SnapshotError
from interlock.disk.snapshots.repositories import (
    Refs,
    git_folder_of,
    is_branch,
    naming_repository,
    save_repository,
)
from interlock.disk.snapshots.tracked_files import (
    FileChange,
    as_entries,
    changes_between,
    index_info,
    tree_of,
)
from interlock.model.stakes import RepositoryStake

_RESTORE_SECONDS = 600
_SHORT_ID_LENGTH = 7
_REFLOG_MESSAGE = "interlock undo"


def is_there(saved: SavedRepository) -> bool:
    """Whether the repository is still where it was, and no link has put another in its place."""
    with suppress(GitError):
        git_folder = git_folder_of(Git(saved.work_tree, Deadline(_RESTORE_SECONDS)))
        return git_folder == saved.git_folder and os.path.realpath(saved.work_tree) == saved.work_tree
    return False


def _in_words(ref_or_commit: str) -> str:
    for prefix, kind in (("refs/heads/", "branch"), ("refs/tags/", "tag"), ("refs/", "ref")):
        if ref_or_commit.startswith(prefix):
            return f"{kind} {ref_or_commit.removeprefix(prefix)}"
    return ref_or_commit[:_SHORT_ID_LENGTH] or "nothing"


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
        self._head_commit = self._head
        if is_branch(self._head):
            self._head_commit = (now.objects | saved.refs).get(self._head, "")
        self._index_changes: list[FileChange] = []

    @property
    def changed_refs(self) -> list[str]:
        names = list(self._refs)
        if self._head != self._now.head:
            names.append("HEAD")
        if self._stashes() != list(self._stashes_now):
            names.append(STASH)
        return names

    def describe(self, ref: str) -> str:
        """Where one of `changed_refs` goes, in words that follow "reset"."""
        if ref == STASH:
            return f"the list of stashes, from {len(self._stashes_now)} to {len(self._stashes())}"
        if ref == "HEAD":
            return f"the checkout, from {_in_words(self._now.head)} to {_in_words(self._head)}"
        now, saved = self._now.objects.get(ref, ""), self._refs[ref]
        return f"{_in_words(ref)}, from {_in_words(now)} to {_in_words(saved)}"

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
        with naming_repository(self.saved.work_tree):
            self._index_changes = list(changes_between(self._git, self._now.head_commit, self._head_commit))
            return as_entries(self._git, self._index_changes, draft, limits, scratch_folder)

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
            index_changes = self._committed_since() if self.saved.index else self._index_changes
            if index_changes:
                git.run("update-index", "-z", "--index-info", stdin=index_info(index_changes))
            if self.saved.index:
                # An index also names trees, which may have been pruned. This makes them again, if it can.
                with suppress(GitError):
                    git.run("write-tree")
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
            self.saved.index_base,
            *self._refs.values(),
            *(stash.commit for stash in self.saved.stashes or ()),
        }
        arguments = ["--objects", "--quiet", "--missing=allow-promisor", "--stdin", "--not", "--all"]
        try:
            self._git.run("rev-list", *arguments, stdin=as_input(tips - {""}))
        except GitError:
            return False
        return True

    def _committed_since(self) -> list[FileChange]:
        """What the restored index lacks of later commits. Without it, the next commit would revert them."""
        base = self.saved.index_base
        if base == self._head_commit:
            return []
        staged = self._git.run("diff-index", "--cached", "--name-only", "-z", tree_of(self._git, base))
        staged_names = set(staged.split(b"\0"))
        return [
            each
            for each in changes_between(self._git, base, self._head_commit)
            if each.name not in staged_names
        ]
