"""What must change on disk for it to match a snapshot's entries. Planning changes nothing."""

import hashlib
import os
import re
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from interlock.disk.snapshots.draft import CHUNK_BYTES
from interlock.disk.snapshots.files import open_regular, status_of
from interlock.disk.snapshots.manifest import ABSENT, Entry, Kind

_FOLDER_KINDS = (Kind.FOLDER, Kind.PARENT)
_FOLDER_OF_REFS = re.compile(r".*/\.git(/(refs|logs|reftable)(/.*)?)?", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Step:
    path: str
    wanted: Entry
    found: os.stat_result | None
    """What is there now."""
    is_in_new_folder: bool = False

    @property
    def only_sets_mode(self) -> bool:
        return self.wanted.kind is Kind.FOLDER and self.found is not None and stat.S_ISDIR(self.found.st_mode)


class _Way(Enum):
    """How a folder can be reached."""

    OPEN = auto()
    """It is a real folder, in real folders."""
    NEW = auto()
    """An earlier step makes it, so nothing is in it yet."""
    BLOCKED = auto()
    """A link or a file is in the way, and the snapshot has no say over it."""


class Plan:
    """`steps` has each folder before what is in it. `refused` says why a path is left as it is."""

    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self.steps: list[Step] = []
        self.refused: dict[str, str] = {}
        self._entries = entries
        self._ways = {"/": _Way.OPEN}
        for path in sorted(entries):
            if entries[path].kind is Kind.ABSENT:
                self._plan_removal(path)
            elif entries[path].kind in _FOLDER_KINDS:
                self._way_into(path)
            else:
                self._plan_file(path)

    def _plan_removal(self, path: str) -> None:
        folder = os.path.dirname(path)
        is_reachable = self._ways.get(folder) is _Way.OPEN or os.path.realpath(folder) == folder
        if is_reachable and not self._is_in_replaced_folder(path) and (found := status_of(path)):
            self.steps.append(Step(path, self._entries[path], found))

    def _is_in_replaced_folder(self, path: str) -> bool:
        while path != "/":
            path = os.path.dirname(path)
            if path in self._entries and self._entries[path].kind not in _FOLDER_KINDS:
                return True
        return False

    def _plan_file(self, path: str) -> None:
        wanted = self._entries[path]
        way = self._way_into(os.path.dirname(path))
        if way is _Way.NEW:
            self.steps.append(Step(path, wanted, None, is_in_new_folder=True))
        elif way is _Way.OPEN:
            found = status_of(path)
            if not (found and _is_same(path, found, wanted)):
                self.steps.append(Step(path, wanted, found))

    def _way_into(self, folder: str) -> _Way:
        unknown = []
        each = folder
        while each not in self._ways:
            unknown.append(each)
            each = os.path.dirname(each)
        for each in reversed(unknown):
            self._ways[each] = self._plan_folder(each, self._ways[os.path.dirname(each)])
        return self._ways[folder]

    def _plan_folder(self, path: str, way_to_it: _Way) -> _Way:
        wanted = self._entries.get(path, Entry(Kind.PARENT))
        if way_to_it is _Way.BLOCKED or wanted.kind not in _FOLDER_KINDS:
            return _Way.BLOCKED
        found = status_of(path) if way_to_it is _Way.OPEN else None
        if found and stat.S_ISDIR(found.st_mode):
            if wanted.kind is Kind.FOLDER and stat.S_IMODE(found.st_mode) != wanted.mode:
                self.steps.append(Step(path, wanted, found))
            return _Way.OPEN
        if found and path not in self._entries:
            what = "link" if stat.S_ISLNK(found.st_mode) else "file"
            self.refused[path] = f"it was a folder and is now a {what}, so nothing is restored into it"
            return _Way.BLOCKED
        self.steps.append(Step(path, wanted, found, is_in_new_folder=way_to_it is _Way.NEW))
        return _Way.NEW


def strays_in_git_folders(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """The refs that have appeared in a saved `.git` folder, as after `git init`, marked for removal.

    Other folders keep their new files, but a new ref would hide a restored one of the same name.
    """
    strays = {}
    for folder, entry in entries.items():
        is_of_refs = entry.kind is Kind.FOLDER and _FOLDER_OF_REFS.fullmatch(folder)
        if is_of_refs and os.path.isdir(folder):
            for path in (os.path.join(folder, name) for name in os.listdir(folder)):
                if path not in entries and (_FOLDER_OF_REFS.fullmatch(path) or os.path.isfile(path)):
                    strays[path] = ABSENT
    return strays


def _is_same(path: str, found: os.stat_result, wanted: Entry) -> bool:
    if wanted.kind is Kind.LINK:
        return stat.S_ISLNK(found.st_mode) and os.readlink(path) == wanted.target
    if not stat.S_ISREG(found.st_mode) or stat.S_IMODE(found.st_mode) != wanted.mode:
        return False
    with open_regular(path) as file:
        for digest in wanted.content:
            if hashlib.sha256(file.read(CHUNK_BYTES)).hexdigest() != digest:
                return False
        return not file.read(1)
