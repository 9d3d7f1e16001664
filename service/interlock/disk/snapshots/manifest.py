"""What a snapshot holds. Content is kept apart, in chunks that are named by their SHA-256."""

import json
from enum import StrEnum
from typing import Self

import msgspec

STASH = "refs/stash"

Content = tuple[str, ...]
"""The digests of some content's chunks, in order."""


class Kind(StrEnum):
    FILE = "file"
    LINK = "link"
    FOLDER = "folder"
    PARENT = "parent"
    """A folder that was not at stake itself, and is only needed to hold what was."""
    ABSENT = "absent"


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """What was at one path."""

    kind: Kind
    mode: int = 0
    owner: tuple[int, int] | None = None
    """The ids of its user and group."""
    content: Content = ()
    target: str = ""
    """Where a link points."""


ABSENT = Entry(Kind.ABSENT)


class Stash(msgspec.Struct, frozen=True):
    commit: str
    message: str


class SavedRepository(msgspec.Struct, frozen=True, kw_only=True):
    work_tree: str
    git_folder: str
    refs: dict[str, str]
    """The object that each ref named, or "" if there was no such ref."""
    head: str = ""
    """The branch that was checked out, or the commit if HEAD was detached. It is "" if not saved."""
    stashes: tuple[Stash, ...] | None = None
    """Oldest first. None if they were not at stake."""
    absent_stashes: tuple[str, ...] = ()
    """Stashes that an undo brought back, and that undoing it drops again."""
    index: dict[str, Entry] = {}
    """The index and the files that it is split into, by their names in `git_folder`."""
    index_base: str = ""
    """The commit that was checked out when the index was saved."""
    packs: tuple[Content, ...] = ()
    """The objects that nothing else would keep alive."""
    moves_files: bool = False


class Manifest(msgspec.Struct, frozen=True):
    entries: dict[str, Entry]
    """By absolute path. No folder on any of these paths was a link."""
    repositories: tuple[SavedRepository, ...] = ()

    def encode(self) -> str:
        # The standard library's JSON can carry a file name that is not UTF-8, and msgspec's cannot.
        return json.dumps(msgspec.to_builtins(self), separators=(",", ":"))

    @classmethod
    def decode(cls, text: str) -> Self:
        return msgspec.convert(json.loads(text), cls)

    def summary(self) -> str:
        kinds = [entry.kind for entry in self.entries.values()]
        parts = []
        if files := kinds.count(Kind.FILE) + kinds.count(Kind.LINK):
            parts.append(_counted(files, "file", "files"))
        elif folders := kinds.count(Kind.FOLDER):
            parts.append(_counted(folders, "folder", "folders"))
        elif absent := kinds.count(Kind.ABSENT):
            parts.append(_counted(absent, "absent path", "absent paths"))
        if any(repository.index for repository in self.repositories):
            parts.append("the index")
        if refs := sum(len(repository.refs) or bool(repository.head) for repository in self.repositories):
            parts.append(_counted(refs, "ref", "refs"))
        if stashes := sum(len(repository.stashes or ()) for repository in self.repositories):
            parts.append(_counted(stashes, "stash", "stashes"))
        return ", ".join(parts) or "nothing"


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
