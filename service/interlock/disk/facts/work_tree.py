"""Which files have changes that no commit holds.

Files are compared as they are on disk. A status call would pass them through the repository's filters,
which are commands.
"""

import os
import stat
from collections.abc import Iterator
from fnmatch import fnmatchcase

from dulwich.ignore import IgnoreFilterManager
from dulwich.index import Index, IndexEntry, blob_from_path_and_stat
from dulwich.object_store import iter_tree_contents
from dulwich.objectspec import parse_commit, parse_object
from dulwich.repo import Repo

from interlock.disk.facts.subject import Subject
from interlock.disk.facts.wording import Reassurance, counted, listing
from interlock.model.text import UNKNOWN

_LARGEST_COMPARED = 16 << 20
_WHOLE_TREE = ("git reset", "git read-tree", "git switch", "git checkout-index", "git apply")


def at_stake(repo: Repo, subject: Subject) -> Iterator[str]:
    if subject.command in ("git worktree", "git submodule"):
        for path in subject.operands[1:]:
            with Repo(os.path.join(subject.cwd, path)) as other:
                index = other.open_index()
                yield from _report(
                    {*_changed(other, index), *_untracked(other, index, ("-d",))}, "uncommitted file"
                )
        return
    index = repo.open_index()
    whole = subject.command in _WHOLE_TREE or (
        subject.command == "git checkout" and "--force" in subject.options
    )
    pathspecs = [] if whole else subject.operands or ["."]
    is_vague = any(UNKNOWN in path or path.startswith(":") for path in pathspecs)
    folder = os.path.realpath(subject.cwd)
    scopes = (
        [] if is_vague else [os.path.relpath(os.path.join(folder, path), repo.path) for path in pathspecs]
    )
    if subject.command == "git clean":
        options = (*subject.options, "-d") if subject.operands else subject.options  # A path implies it.
        files, noun = {*_untracked(repo, index, options)}, "untracked file"
    else:
        files, noun = {*_changed(repo, index)}, "changed file"
        files.update(*(_overwritten(repo, index, revision) for revision in subject.operands[:1]))
    files = {file for file in files if not scopes or any(_in(file, each) for each in scopes)}
    yield from _report(files, noun, "may" if is_vague else "would")


def _report(files: set[str], noun: str, verb: str = "would") -> Iterator[str]:
    if files:
        yield from listing(f"It {verb} lose what is in {counted(len(files), noun)}:", sorted(files))
    else:
        yield Reassurance(f"No {noun} is in its way.")


def _in(file: str, scope: str) -> bool:
    """`file` may be a whole untracked folder, which ends in a slash."""
    holds_scope = file.endswith("/") and scope.startswith(file)
    return scope == "." or file.startswith(scope + "/") or fnmatchcase(file, scope) or holds_scope


def _overwritten(repo: Repo, index: Index, revision: str) -> Iterator[str]:
    """The untracked files that a revision has too. There are none if it turns out to be a path."""
    try:
        tree = parse_commit(repo, parse_object(repo, os.fsencode(revision)).id).tree
    except (KeyError, ValueError):
        return
    for entry in iter_tree_contents(repo.object_store, tree):
        name = os.fsdecode(entry.path or b"")
        if entry.path not in index and os.path.isfile(os.path.join(repo.path, name)):
            yield name


def _changed(repo: Repo, index: Index) -> Iterator[str]:
    tree = parse_commit(repo, b"HEAD").tree
    committed = {entry.path: entry.sha for entry in iter_tree_contents(repo.object_store, tree)}
    for name, entry in index.items():
        is_staged = not isinstance(entry, IndexEntry) or committed.get(name) != entry.sha
        if is_staged or (
            isinstance(entry, IndexEntry) and _differs(os.fsencode(repo.path) + b"/" + name, entry)
        ):
            yield os.fsdecode(name)


def _differs(path: bytes, entry: IndexEntry) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False  # A deleted file has nothing to lose.
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
        return False
    if status.st_size == entry.size and entry.mtime == divmod(status.st_mtime_ns, 10**9):
        return False
    return status.st_size > _LARGEST_COMPARED or blob_from_path_and_stat(path, status).id != entry.sha


def _untracked(repo: Repo, index: Index, options: tuple[str, ...]) -> Iterator[str]:
    """A folder with no tracked file is listed as one entry, as git lists it."""
    ignores = IgnoreFilterManager.from_repo(repo)
    tracked = {os.fsdecode(name) for name in index}
    folders = {name[:at] for name in tracked for at, character in enumerate(name) if character == "/"}
    for folder in sorted({"", *folders}):
        if not os.path.isdir(path := os.path.join(repo.path, folder)):
            continue
        for entry in os.scandir(path):
            name = f"{folder}/{entry.name}".lstrip("/")
            if name in tracked or name in folders or entry.name == ".git":
                continue
            if entry.is_dir(follow_symlinks=False):
                name += "/"
            is_ignored = bool(ignores.is_ignored(name))
            is_removed = "-d" in options or not name.endswith("/")
            if is_removed and ("-x" in options or is_ignored == ("-X" in options)):
                yield name
