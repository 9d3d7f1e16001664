"""What dropping stashes loses."""

import os

from interlock.disk.facts.repository import Disk, Repository
from interlock.disk.facts.status import blob_ids
from interlock.disk.facts.walks import STASH, Walked, commit_loss, walk
from interlock.disk.git import GitError, as_input, records
from interlock.model.facts import (
    Loss,
    StashLoss,
)
from interlock.model.stakes import RepositoryStake


def stash_loss(disk: Disk, question: StashLoss) -> Loss:
    repository = disk.repository(question.place)
    if not repository.commit_ids([STASH]):
        return Loss()
    stashes = walk(repository, (), (), "--walk-reflogs", STASH, "--")
    if question.entry:
        number = question.entry.removeprefix("refs/").removeprefix("stash@{").removesuffix("}")
        if not number.isdecimal():
            raise GitError(f"it is not known which stash `{question.entry}` is")
        stashes = stashes[int(number) : int(number) + 1]
    if not stashes:
        return Loss()
    is_applied = len(stashes) == 1 and repository.has_work_tree and _is_applied(repository, stashes[0])
    return commit_loss(
        repository, [] if is_applied else stashes, RepositoryStake(repository.root, refs=(STASH,))
    )


def _is_applied(repository: Repository, stash: Walked) -> bool:
    """Whether each file that the stash saved is in the work tree with just that content."""
    if len(stash.parents) < 2:
        return False
    # A stash is a commit of the work tree. Its parents are HEAD, the index and any untracked files.
    base, index, *untracked = stash.parents
    pairs = [f"{stash.id} {base}", f"{index} {base}", *untracked]
    options = ("-r", "-z", "--root", "--no-commit-id", "--no-renames", "--diff-filter=d", "--stdin")
    fields = records(repository.git.run("diff-tree", *options, stdin=as_input(pairs)), "\0")
    # Each change is two fields: ":MODE MODE BLOB BLOB STATUS", and the path.
    saved = {
        (repository.absolute(name), line.split()[3])
        for line, name in zip(fields[::2], fields[1::2], strict=True)
    }
    present = blob_ids(repository, (path for path, _ in saved if os.path.lexists(path)))
    return bool(saved) and saved <= present.items()
