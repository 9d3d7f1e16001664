"""Saving a repository's refs, stashes and index, with the objects that only they keep alive.

Nothing is written into the repository: the objects are copied out as packs.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from interlock.disk.git import Deadline, Git, GitError, as_input, records, side_by_side
from interlock.disk.snapshots.draft import Draft
from interlock.disk.snapshots.files import read_file
from interlock.disk.snapshots.manifest import STASH, Content, Entry, SavedRepository, Stash
from interlock.disk.snapshots.records import SnapshotError
from interlock.model.stakes import RepositoryStake

_SAVE_SECONDS = 60
_GITLINK_MODE = "160000"
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# No search for deltas, which is most of the time, and no fetching of what a partial clone lacks.
_PACK = ("pack-objects", "--stdout", "--revs", "--quiet", "--window=0", "--missing=allow-any")


class Refs:
    """The refs of a repository, as they are now."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self.objects: dict[str, str] = {}
        """The object that each ref names. Symbolic refs are left out."""
        self.head = ""
        """The branch that is checked out, or the commit if HEAD is detached."""
        for line in records(git.run("for-each-ref", "--format=%(HEAD):%(objectname):%(refname):%(symref)")):
            marker, object_id, name, symbolic_target = line.split(":")
            if not symbolic_target:
                self.objects[name] = object_id
            if marker == "*":
                self.head = name
        if not self.head:
            unborn_branch = git.run("symbolic-ref", "--quiet", "HEAD", may_fail=True)
            (self.head,) = records(unborn_branch or git.run("rev-parse", "--verify", "HEAD"))

    @property
    def head_commit(self) -> str:
        """It is "" on a branch with no commit yet."""
        return self.objects.get(self.head, "") if is_branch(self.head) else self.head

    def stashes(self) -> tuple[Stash, ...]:
        """Oldest first."""
        if STASH not in self.objects:
            return ()
        log = self._git.run("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", STASH, "--")
        found = [Stash(*line.split(" ", 1)) for line in reversed(records(log))]
        return tuple(found) or (Stash(self.objects[STASH], "stash"),)


def is_branch(head: str) -> bool:
    return head.startswith("refs/")


def git_folder_of(git: Git) -> str:
    return os.fsdecode(git.run("rev-parse", "--absolute-git-dir")).removesuffix("\n")


@contextmanager
def naming_repository(work_tree: str) -> Iterator[None]:
    try:
        yield
    except (GitError, TimeoutError) as error:
        raise SnapshotError(f"in {work_tree}, {error}") from error


def save_repository(stake: RepositoryStake, draft: Draft) -> SavedRepository:
    work_tree = os.path.realpath(stake.work_tree)
    git = Git(work_tree, Deadline(_SAVE_SECONDS))
    with naming_repository(work_tree):
        git_folder = os.path.join(work_tree, ".git")
        if os.path.islink(git_folder) or not os.path.isdir(git_folder):
            git_folder = git_folder_of(git)
        now, staged = side_by_side(lambda: Refs(git), lambda: _staged_blobs(git) if stake.saves_index else [])
        head = now.head if "HEAD" in stake.refs else ""
        names = {head if name == "HEAD" else name for name in stake.refs}
        refs = {name: now.objects.get(name, "") for name in sorted(names - {STASH}) if is_branch(name)}
        refs |= {f"refs/recovered/{commit}": commit for commit in stake.commits}
        stashes = now.stashes() if STASH in names else None

        tips = {*refs.values(), *(stash.commit for stash in stashes or ())}
        if head:
            tips.add(now.head_commit)
        kept = {object_id for name, object_id in now.objects.items() if name not in names}
        revisions = list(staged or ())
        if lost := tips - kept - {""}:
            kept.update(_resolved(git, stake.keeps))
            revisions += [*lost, *(f"^{object_id}" for object_id in kept)]
        packs = [_pack(git, draft, revisions)] if revisions else []
        if staged is None:
            committed = [f"^{now.head_commit}^{{tree}}"] if now.head_commit else []
            packs.append(_pack(git, draft, committed, "--indexed-objects"))
    return SavedRepository(
        work_tree=work_tree,
        git_folder=git_folder,
        refs=refs,
        head=head,
        stashes=stashes,
        index=_read_index(git_folder, draft) if stake.saves_index else {},
        index_base=now.head_commit if stake.saves_index else "",
        packs=tuple(packs),
        moves_files=stake.moves_files,
    )


def _staged_blobs(git: Git) -> list[str] | None:
    """The content that the index has and HEAD lacks. None if the whole index must be gone through for it.

    That is so in a conflict and before the first commit, and takes as long as `git status` does.
    """
    try:
        printed = git.run("diff-index", "--cached", "-z", "--no-renames", "--diff-filter=d", "HEAD", "--")
    except GitError:
        return None
    # Each change is two fields: ":MODE MODE BLOB BLOB STATUS", and the path.
    changes = [field.split() for field in records(printed, "\0")[::2]]
    if any(status == "U" for *_, status in changes):
        return None
    return [blob for _, mode, _, blob, _ in changes if mode != _GITLINK_MODE]


def _resolved(git: Git, revisions: tuple[str, ...]) -> list[str]:
    """The ids of those revisions that exist."""
    if all(map(_OBJECT_ID.fullmatch, revisions)):
        return list(revisions)
    answers = records(git.run("cat-file", "--batch-check=%(objectname)", stdin=as_input(revisions)))
    return [answer for answer in answers if " " not in answer]


def _pack(git: Git, draft: Draft, revisions: list[str], *options: str) -> Content:
    """The pack is streamed, so that one past the limit is given up early."""
    with git.start(*_PACK, *options) as job:
        process = job.process
        assert process.stdin is not None
        assert process.stdout is not None
        with suppress(BrokenPipeError), process.stdin:  # If git has failed, it says why below.
            process.stdin.write(as_input(revisions))
        process.stdin = None
        content = draft.add(process.stdout)
        job.output()
    return content


def _read_index(git_folder: str, draft: Draft) -> dict[str, Entry]:
    shared = [name for name in os.listdir(git_folder) if name.startswith("sharedindex.")]
    return {name: read_file(os.path.join(git_folder, name), draft) for name in ["index", *shared]}
