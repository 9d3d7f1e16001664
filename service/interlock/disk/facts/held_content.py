"""Which of the files that a checkout replaces hold only what some commit holds too."""

import os
from collections.abc import Sequence

import msgspec

from interlock.disk.facts.repository import Repository
from interlock.disk.facts.status import Change, blob_ids
from interlock.disk.git import records, side_by_side
from interlock.model.facts import UnsavedFile

_MERGES_IN_PROGRESS = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_MOST_RECENT_COMMITS = 100
_MOST_LOOK_UPS = 2_000
"""Of a file in a recent commit."""


def not_held(
    repository: Repository, files: list[UnsavedFile], source: str, changes: Sequence[Change]
) -> list[UnsavedFile]:
    """The files whose content is not just as it is in `source`, a merge under way, or a recent commit."""
    if not files:
        return []
    holders = {source or "HEAD", "HEAD", "refs/stash", "refs/stash^3"}
    if merging := [name for name in _MERGES_IN_PROGRESS if os.path.exists(f"{repository.git_folder}/{name}")]:
        # AUTO_MERGE is the merge's own result, conflict markers and all, which git can make again.
        holders.update([*merging, "AUTO_MERGE"])
    names = [repository.name_in(holder, file.path) for holder in holders for file in files]
    # A file that was only renamed has the content of one that is gone.
    names += (repository.name_in("HEAD", change.path) for change in changes if not change.is_in_index)
    blobs, held = side_by_side(
        lambda: blob_ids(repository, (file.path for file in files if not file.blob)),
        lambda: repository.ids(names),
    )
    held_blobs = set(held.values())
    hashed = (msgspec.structs.replace(file, blob=file.blob or blobs.get(file.path, "")) for file in files)
    left = [file for file in dict.fromkeys(hashed) if file.blob not in held_blobs]
    # `git checkout OTHER -- FILE` stages what it brings, so only staged content is looked for further.
    staged_blobs = {change.staged_blob for change in changes} - {""}
    older_blobs = _in_recent_commits(repository, [file.path for file in left if file.blob in staged_blobs])
    return [file for file in left if file.blob not in older_blobs]


def _in_recent_commits(repository: Repository, paths: list[str]) -> set[str]:
    """The contents that these paths have in the latest commits of the branches, tags and remotes."""
    count = min(_MOST_RECENT_COMMITS, _MOST_LOOK_UPS // len(paths)) if paths else 0
    if not count:
        return set()
    commits = records(
        repository.git.run("rev-list", f"--max-count={count}", "--branches", "--tags", "--remotes")
    )
    return set(
        repository.ids(repository.name_in(commit, path) for commit in commits for path in paths).values()
    )
