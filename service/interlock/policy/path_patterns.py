"""The globs with which a rule names paths."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cached_property

from interlock.model.paths import home_of
from interlock.model.text import FOUND

_GLOB = re.compile(r"[*?[]")


class PathPatterns:
    """Globs for paths. One that starts with neither `/` nor `~/` matches in any folder; `!` excludes."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.included = [_from_home(pattern) for pattern in patterns if not pattern.startswith("!")]
        self._excluded = [_from_home(pattern[1:]) for pattern in patterns if pattern.startswith("!")]
        self._in_folders = [
            pattern.rpartition("/") for pattern in self.included if "/" in pattern.lstrip("~/")
        ]

    def matches(self, path: str) -> bool:
        """`path` is absolute. Its last name may be a glob, which matches if it could name a listed file."""
        includes, excludes, holds_listed = self._finders
        path = _from_home(path.replace(FOUND, ""))
        folder, _, glob = path.rpartition("/")
        paths = [path, f"{folder}/{glob.strip('*')}"] if "*" in glob else [path]
        if _GLOB.search(glob) and len(glob) < 256 and holds_listed(folder):
            names = (name for *_, name in self._in_folders if glob[0] == "." or name[:1] != ".")
            paths += (f"{folder}/{name}" for name in names if fnmatchcase(name, glob))
        return any(map(includes, paths)) and not excludes(path)

    @cached_property
    def _finders(self) -> list[Callable[[str], object]]:
        """Compiled on first use, since most commands need none."""
        return [
            re.compile("|".join(map(_path_regex, patterns)) or "(?!)", re.IGNORECASE | re.DOTALL).search
            for patterns in (self.included, self._excluded, [folder for folder, *_ in self._in_folders])
        ]


def _from_home(path: str) -> str:
    home = home_of(path)
    return "~" + path[len(home) :] if path.startswith(home + "/") else path


def _path_regex(pattern: str) -> str:
    wildcards = {"**": ".*", "*": "[^/]{0,255}", "?": "[^/]"}
    body = "".join(wildcards.get(piece) or re.escape(piece) for piece in re.split(r"(\*\*|[*?])", pattern))
    return ("^" if pattern.startswith(("/", "~/")) else "/") + body + r"\Z"
