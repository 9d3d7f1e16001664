"""How a work tree and its index differ from HEAD."""

import os
import re
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from interlock.disk.facts.repository import Repository
from interlock.disk.git import as_input, records

_GITLINK_MODE = "160000"
_LARGEST_HASHED_BYTES = 16 << 20
_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=dirty")
_EVERY_KIND = ("--untracked-files=all", "--ignored=matching")
_LIST_INDEX = ("ls-files", "-z", "-v", "--stage", "--full-name", "--sparse")
# The entries of `_LIST_INDEX` that `git status` does not look into: submodules, and files that are marked
# assume-unchanged (a tag in lower case) or skip-worktree (the tag S).
_UNWATCHED_ENTRY = re.compile(rb"\0(?=[a-zS]|. 16)\S (\d+) (\w+) \d\t([^\0]*)")


@dataclass(frozen=True, slots=True)
class Change:
    """A tracked file that differs somewhere."""

    path: str
    staged_blob: str
    """The content in the index, if it has any that HEAD lacks."""
    is_staged: bool
    """Whether the index differs from HEAD at all, as it also does for a deletion or a conflict."""
    is_changed: bool
    """Whether the work tree differs from the index."""
    is_in_index: bool = True
    is_unwatched: bool = False


@dataclass(slots=True)
class Status:
    """Paths are absolute."""

    changes: list[Change] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    """Files, and the folders of other repositories."""
    ignored: list[str] = field(default_factory=list)
    """Files and folders that an ignore rule matches."""
    submodules: dict[str, str] = field(default_factory=dict)
    """The commit that the index records for each."""


def read_status(repository: Repository, pathspecs: Sequence[str], lists_others: bool) -> Status:
    """Without `lists_others`, untracked and ignored files need not be looked for, which is quicker."""
    key = tuple(pathspecs)
    if key in repository.full_listings:
        status, listing = read_unwatched(repository, pathspecs), repository.full_listings[key]
    else:
        others = _EVERY_KIND if lists_others else ("--untracked-files=no",)
        with repository.git.start(*_STATUS, *others, "--", *pathspecs) as job:
            status, listing = read_unwatched(repository, pathspecs), job.output()
        if lists_others:
            repository.full_listings[key] = listing
    for record in records(listing, "\0"):
        _add_record(repository, status, record)
    return status


def read_unwatched(repository: Repository, pathspecs: Sequence[str]) -> Status:
    """Only the submodules, and the changes that `git status` does not show."""
    key = tuple(pathspecs)
    if key not in repository.unwatched_entries:
        listing = repository.git.run(*_LIST_INDEX, "--", *pathspecs)
        repository.unwatched_entries[key] = _UNWATCHED_ENTRY.findall(b"\0" + listing)
    status = Status()
    _add_unwatched(repository, status, repository.unwatched_entries[key])
    return status


def _add_record(repository: Repository, status: Status, record: str) -> None:
    """The formats are in git-status(1), under "Porcelain Format Version 2"."""
    if record.startswith("? "):
        status.untracked.append(repository.absolute(record[2:]))
    elif record.startswith("! "):
        status.ignored.append(repository.absolute(record[2:]))
    elif record.startswith("u "):
        path = repository.absolute(record.split(" ", 10)[-1])
        status.changes.append(Change(path, "", is_staged=True, is_changed=True))
    elif record.startswith("1 "):
        _, states, _, _, index_mode, _, head_blob, index_blob, name = record.split(" ", 8)
        if index_mode == _GITLINK_MODE:
            return
        in_index, in_work_tree = states[0], states[1]
        has_new_content = in_index in "AMT" and index_blob != head_blob
        # After `git rm --cached`, git compares nothing, yet the file may still be there and edited.
        is_changed = in_work_tree != "." or in_index == "D"
        staged_blob = index_blob if has_new_content else ""
        path = repository.absolute(name)
        status.changes.append(
            Change(path, staged_blob, in_index != ".", is_changed, is_in_index=in_index != "D")
        )


def _add_unwatched(repository: Repository, status: Status, entries: list[tuple[bytes, bytes, bytes]]) -> None:
    is_folder = cache(os.path.isdir)  # A sparse checkout marks whole folders, which are then absent.
    recorded: dict[str, str] = {}
    for mode, object_id, name in entries:
        path = repository.absolute(os.fsdecode(name))
        if mode.decode() == _GITLINK_MODE:
            status.submodules[path] = object_id.decode()
        elif is_folder(os.path.dirname(path)) and os.path.isfile(path):
            recorded[path] = object_id.decode()
    present = blob_ids(repository, recorded)
    for path, blob in recorded.items():
        if present.get(path) != blob:
            status.changes.append(Change(path, "", is_staged=False, is_changed=True, is_unwatched=True))


def blob_ids(repository: Repository, paths: Iterable[str]) -> dict[str, str]:
    """The id that git would give each file's content. Links and very large files get none."""
    hashed = [path for path in dict.fromkeys(paths) if _can_be_hashed(path)]
    if not hashed:
        return {}
    printed = repository.git.run("hash-object", "--stdin-paths", stdin=as_input(hashed))
    return dict(zip(hashed, records(printed), strict=True))


def _can_be_hashed(path: str) -> bool:
    """Git reads the paths a line at a time, so one with a line break would be misread."""
    info = os.lstat(path)
    is_one_line = "\n" not in path and "\r" not in path
    return is_one_line and stat.S_ISREG(info.st_mode) and info.st_size <= _LARGEST_HASHED_BYTES
