"""Finding the content below some paths that no commit holds."""

import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator

import msgspec

from interlock.disk.facts import regenerable
from interlock.disk.facts.repository import Disk, Repository, enclosing_root, is_work_tree_root
from interlock.disk.facts.status import Change, Status, read_status
from interlock.disk.git import as_input, records
from interlock.model.facts import Kind, UnsavedFile
from interlock.model.paths import is_within

MOST_FILES = 50_000
"""A folder with more unsaved files than this is reported as a whole."""
_MOST_PATHSPECS = 64
"""Git tries each pathspec on each file, so for more paths than this it is asked about their common folder."""
_MOST_NESTED_REPOSITORIES = 32
"""Further ones are not opened, and all that is in them counts as unsaved."""


class _TooManyFilesError(Exception):
    pass


def unsaved_in(change: Change) -> Iterator[UnsavedFile]:
    """The content of a tracked file that HEAD lacks: in the index, in the work tree, or both."""
    size = _size(change.path)
    if change.staged_blob:
        yield UnsavedFile(change.path, Kind.STAGED, size or 0, change.staged_blob)
    if change.is_changed and size is not None:
        yield UnsavedFile(change.path, Kind.CHANGED, size, is_unwatched=change.is_unwatched)


def unwatched(files: Iterable[UnsavedFile]) -> list[UnsavedFile]:
    """The files of an inner repository, as the outer one sees them."""
    return [msgspec.structs.replace(file, is_unwatched=True) for file in files]


def _size(path: str) -> int | None:
    """None unless a regular file or a link is there."""
    try:
        info = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return info.st_size if stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode) else None


def is_folder(path: str) -> bool:
    """A link to a folder is none, since what deletes the link leaves the folder alone."""
    return os.path.isdir(path) and not os.path.islink(path)


def ancestry(path: str) -> Iterator[str]:
    """`path` and each folder above it, short of `/`."""
    while path != "/":
        yield path
        path = os.path.dirname(path)


class Survey:
    """Every path that it is given must exist, and have no link among its folders."""

    def __init__(self, disk: Disk, most_files: int = MOST_FILES) -> None:
        self.regenerable: set[str] = set()
        """The dependencies, caches and build output that were met and passed over."""
        self._disk = disk
        self._most_files = most_files
        self._nested_repositories = 0

    def lost_with(self, paths: Iterable[str]) -> dict[str, list[UnsavedFile]]:
        """What deleting each path would lose. Git is asked once for each repository."""
        by_root: dict[str | None, list[str]] = {}
        for path in dict.fromkeys(paths):
            by_root.setdefault(enclosing_root(os.path.dirname(path)), []).append(path)
        found = {path: self._all_of(path, Kind.OUTSIDE) for path in by_root.pop(None, [])}
        for root, inside in by_root.items():
            assert root is not None
            own = [path for path in inside if is_within(path, os.path.join(root, ".git"))]
            found |= {path: _part_of_git_folder(path) for path in own}
            if others := [path for path in inside if path not in found]:
                found |= self._in_work_tree(self._disk.work_tree(root), others)
        return found

    def work_in(self, folder: str) -> list[UnsavedFile]:
        """The unsaved files in a folder that itself stays."""
        root = enclosing_root(folder)
        if root is None:
            return self._all_of(folder, Kind.OUTSIDE)
        return self._in_work_tree(self._disk.work_tree(root), [folder])[folder]

    def _in_work_tree(self, repository: Repository, paths: list[str]) -> dict[str, list[UnsavedFile]]:
        if not all(is_within(path, repository.root) for path in paths):  # `core.worktree` points elsewhere.
            return {path: self._all_of(path, Kind.OUTSIDE) for path in paths}
        asked = paths if len(paths) <= _MOST_PATHSPECS else [os.path.commonpath(paths)]
        status = read_status(repository, [repository.pathspec(path) for path in asked], lists_others=True)
        targets = _Targets(paths, ignores_case=repository.is_enabled("core.ignorecase"))
        for change in status.changes:
            targets.add(change.path, list(unsaved_in(change)))
        for path in status.submodules:
            if targets.reach(path) and is_work_tree_root(path):
                targets.add(path, self._all_of(path, Kind.UNTRACKED))
        changed = {change.path for change in status.changes}
        for entry, kind in self._others(repository, status):
            for path in targets.parts_of(entry):
                if path not in changed or is_folder(path):
                    targets.add(path, self._unless_cache(repository, path, kind))
        return targets.found

    def _others(self, repository: Repository, status: Status) -> Iterator[tuple[str, Kind]]:
        """The untracked and ignored entries, less build output."""
        yield from ((path, Kind.UNTRACKED) for path in status.untracked)
        emptied = _output_folders_ignored_within(repository, status.ignored)
        for path in status.ignored:
            if regenerable.is_output(os.path.basename(path)) or os.path.dirname(path) in emptied:
                self.regenerable.add(path)
            else:
                yield path, Kind.IGNORED

    def _unless_cache(self, repository: Repository, path: str, kind: Kind) -> list[UnsavedFile]:
        for part in ancestry(path):
            if part == repository.root:
                break
            if part in self.regenerable or regenerable.is_cache(os.path.basename(part)):
                self.regenerable.add(part)
                return []
        return self._all_of(path, kind)

    def _all_of(self, path: str, kind: Kind) -> list[UnsavedFile]:
        """The files at or below a path of which git tracks nothing."""
        found: list[UnsavedFile] = []
        try:
            self._walk(path, kind, found)
        except _TooManyFilesError:
            return [UnsavedFile(path, Kind.UNCOUNTED)]
        return found

    def _walk(self, top: str, kind: Kind, found: list[UnsavedFile]) -> None:
        waiting = [top]
        while waiting:
            self._disk.deadline.seconds_left()
            path = waiting.pop()
            if kind is not Kind.OUTSIDE and regenerable.is_cache(os.path.basename(path)):
                self.regenerable.add(path)
            elif (size := _size(path)) is not None:
                found.append(UnsavedFile(path, kind, size))
            elif not is_folder(path):
                continue  # A socket or a pipe has no content.
            elif is_work_tree_root(path) and self._nested_repositories < _MOST_NESTED_REPOSITORIES:
                found += unwatched(self._whole_repository(path))
            elif regenerable.is_marked(path):
                self.regenerable.add(path)
            else:
                waiting += (os.path.join(path, name) for name in os.listdir(path))
            if len(found) + len(waiting) > self._most_files:
                raise _TooManyFilesError

    def _whole_repository(self, root: str) -> list[UnsavedFile]:
        """What deleting a work tree loses: its unsaved files and, if its history is in it, that too."""
        self._nested_repositories += 1
        repository = self._disk.work_tree(root)
        found = self._in_work_tree(repository, [root])[root]
        if is_within(repository.common_folder, root):
            unpublished = repository.git.run("rev-list", "--max-count=1", "--all", "--not", "--remotes")
            if unpublished:
                found.append(UnsavedFile(repository.common_folder, Kind.HISTORY))
        return found


class _Targets:
    """Sorts what git reports by the paths that were asked about."""

    def __init__(self, paths: list[str], ignores_case: bool) -> None:
        self.found: dict[str, list[UnsavedFile]] = {path: [] for path in paths}
        self._ignores_case = ignores_case
        self._at: dict[str, list[str]] = {}
        self._below: dict[str, list[str]] = {}
        for path in paths:
            self._at.setdefault(self._key(path), []).append(path)
            for folder in ancestry(os.path.dirname(path)):
                self._below.setdefault(self._key(folder), []).append(path)

    def _key(self, path: str) -> str:
        return unicodedata.normalize("NFC", path).casefold() if self._ignores_case else path

    def reach(self, path: str) -> list[str]:
        """The targets that are `path` or hold it."""
        return [target for part in ancestry(self._key(path)) for target in self._at.get(part, ())]

    def parts_of(self, entry: str) -> list[str]:
        """What the targets take of an entry. Git reports a whole ignored folder for a file in it."""
        return [entry] if self.reach(entry) else self._below.get(self._key(entry), [])

    def add(self, path: str, files: list[UnsavedFile]) -> None:
        for target in self.reach(path):
            self.found[target] += files
        for target in self._below.get(self._key(path), ()):
            self.found[target] += [file for file in files if is_within(file.path, target)]


def _part_of_git_folder(path: str) -> list[UnsavedFile]:
    if is_folder(path):
        return [UnsavedFile(path, Kind.HISTORY)]
    size = _size(path)
    if size is None or path.endswith(".lock"):
        return []
    return [UnsavedFile(path, Kind.OUTSIDE, size)]


def _output_folders_ignored_within(repository: Repository, ignored: list[str]) -> set[str]:
    """Folders such as `dist` that a rule like `dist/*` empties, so that git reports each file in them."""
    parents = {os.path.dirname(path) for path in ignored} - {repository.root}
    probes = [f"{parent}/any-name" for parent in parents if regenerable.is_output(os.path.basename(parent))]
    if not probes:
        return set()
    printed = repository.git.run("check-ignore", "-z", "--stdin", stdin=as_input(probes, "\0"), may_fail=True)
    return {os.path.dirname(probe) for probe in records(printed, "\0")}
