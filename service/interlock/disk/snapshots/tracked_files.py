"""The tracked files that differ between two commits. Git holds them, so a snapshot does not."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from interlock.disk.git import Git
from interlock.disk.snapshots.draft import Draft
from interlock.disk.snapshots.files import Survey, read_entries
from interlock.disk.snapshots.manifest import ABSENT, Entry, Kind
from interlock.disk.snapshots.records import Limits, SnapshotError

_NO_MODE = b"000000"
_SUBMODULE_MODE = b"160000"


@dataclass(frozen=True, slots=True)
class FileChange:
    """What a tracked file becomes."""

    name: bytes
    mode: bytes
    blob: bytes
    is_submodule: bool


def tree_of(git: Git, commit: str) -> str:
    """A branch with no commit yet has the empty tree."""
    return commit or git.run("hash-object", "-t", "tree", "--stdin").decode().strip()


def changes_between(git: Git, old_commit: str, new_commit: str) -> Iterator[FileChange]:
    trees = tree_of(git, old_commit), tree_of(git, new_commit)
    fields = git.run("diff-tree", "-r", "-z", "--no-renames", *trees).split(b"\0")
    for change, name in zip(fields[0::2], fields[1::2], strict=False):
        old_mode, mode, _, blob, _ = change.removeprefix(b":").split()
        yield FileChange(name, mode, blob, is_submodule=_SUBMODULE_MODE in (old_mode, mode))


def index_info(changes: Iterable[FileChange]) -> bytes:
    """The input of `git update-index -z --index-info`."""
    return b"".join(b"%s %s\t%s\0" % (each.mode, each.blob, each.name) for each in changes)


def as_entries(
    git: Git, changes: Sequence[FileChange], draft: Draft, limits: Limits, scratch_folder: str
) -> dict[str, Entry]:
    """Git writes the files into a folder apart, from which they are restored with the same care as others."""
    files = [change for change in changes if not change.is_submodule]
    removed = {_inside(git.folder, os.fsdecode(each.name)) for each in files if each.mode == _NO_MODE}
    entries = dict.fromkeys(_with_emptied_folders(removed), ABSENT)
    with tempfile.TemporaryDirectory(dir=scratch_folder) as folder:
        top = os.path.join(folder, "files")
        own_index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git.run(
            "update-index", "--no-split-index", "-z", "--index-info", stdin=index_info(files), env=own_index
        )
        git.run("checkout-index", "--all", f"--prefix={top}/", env=own_index)
        survey = Survey(limits)
        survey.add_tree(top)
        checked_out = read_entries(survey, draft)
    del checked_out[top]
    status = os.stat(git.folder)
    for path, entry in checked_out.items():
        place = _inside(git.folder, path.removeprefix(f"{top}/"))
        if entry.kind is Kind.FOLDER:
            entries[place] = Entry(Kind.PARENT)
        else:
            entries[place] = replace(entry, owner=(status.st_uid, status.st_gid))
    return entries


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
