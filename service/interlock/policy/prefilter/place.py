"""Where a call starts, and where its `cd` commands may lead."""

import re

from interlock.model.paths import resolve
from interlock.policy.checks.places import is_expendable
from interlock.policy.needs import flattened
from interlock.policy.prefilter.profiles.choosing import Profiles

_MOST_FOLDERS = 8
"""Each `cd` may or may not succeed, so it doubles the folders that a later command may run in."""
_TILDE = re.compile(r"(?<=[ =>])~(?=/|\s|\Z)")
_ONE_FOLDER = re.compile(r""" +([\w./][\w./@-]*|"[\w./][\w./@ -]*"|'[\w./][\w./@ -]*') *""")
_ONLY_PATHS = re.compile(r" -[rRf]++((?: [\w./][\w./*-]*+)++)(?: 2>/dev/null)? *")


class Place:
    def __init__(self, profiles: Profiles, project: str, home: str, folder: str) -> None:
        self.profiles = profiles
        self._project = project
        self._home = home
        self.folder = folder
        self.is_quiet = self._is_quiet(folder)

    def with_home(self, arguments: str) -> str:
        if "~" not in arguments:
            return arguments
        return _TILDE.sub(lambda _: self._home, arguments)

    def stays_quiet(self, folders: list[str], arguments: str) -> bool:
        """Add to `folders` those that a `cd` may lead to, and say whether they are all quiet."""
        target = _ONE_FOLDER.fullmatch(arguments)
        if not target:
            return False
        path = target[1].strip("'\"")
        reached = {resolve(folder, path) for folder in folders}.difference(folders)
        folders += reached
        return len(folders) <= _MOST_FOLDERS and all(map(self._is_quiet, reached))

    def are_expendable(self, arguments: str, folders: list[str]) -> bool:
        """Whether `rm` is given only paths whose removal is everyday work."""
        found = _ONLY_PATHS.fullmatch(arguments)
        if not found:
            return False
        paths = (resolve(folder, word) for folder in folders for word in found[1].split())
        return all(is_expendable(path, self._project, self._home) for path in paths)

    def _is_quiet(self, folder: str) -> bool:
        """Whether a path that starts in `folder` can reach a guarded one only by naming a part of it."""
        return not self.profiles.guarded.any_path.found_in(flattened(folder))
