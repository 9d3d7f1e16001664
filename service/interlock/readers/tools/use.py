"""What one call of a tool would do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from interlock.model.effects import Access, FileEffect, Step
from interlock.model.fields import MAX_PATH
from interlock.model.paths import home_of, project_of, resolve
from interlock.model.requests import Request
from interlock.model.text import MARKERS, Arg, literal_arg
from interlock.model.windows_paths import drive_of, from_windows, is_windows_path, spelled_like

NO_SPAN = (0, 0)
_HERE = Step()
_MARKER = re.compile(f"[{MARKERS}]")
_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=[/\\]|\Z)")
_FILE_URL = re.compile(r"file://(?:localhost)?(?:/(?=[A-Za-z]:))?", re.IGNORECASE)


class MalformedError(Exception):
    """A known tool's arguments are not as that tool takes them. The message says how."""


@dataclass(slots=True)
class ToolUse:
    request: Request
    files: list[FileEffect] = field(default_factory=list)
    command: Request | None = None
    """The shell command that it carries."""
    programs: list[list[str]] = field(default_factory=list)
    """The argument lists of programs that would do the same."""
    sql: list[str] = field(default_factory=list)
    deletes: str = ""
    """The kind of thing, such as `repository`, whose deletion it names."""
    problem: str = ""
    """Why it cannot be read."""

    @property
    def is_plain(self) -> bool:
        """Whether `files` and `command` are all that it does."""
        return not (self.programs or self.sql or self.deletes or self.problem)

    @property
    def touches_only_files(self) -> bool:
        return self.is_plain and not self.command

    def touch(self, access: Access, path: str, *, is_recursive: bool = False, step: Step = _HERE) -> None:
        self.files.append(FileEffect(access, self.path(path), step, is_recursive))

    def path(self, written: str) -> Arg:
        """The absolute path that a tool makes of `written`. Nothing in it is a glob."""
        if len(written) > MAX_PATH or _MARKER.search(written):
            raise MalformedError("a path in it is too long or holds a control character")
        request = self.request
        cwd = project_of(request.cwd or request.project)
        project = project_of(request.project or request.cwd)
        path = written.strip().removeprefix("@")  # Agents take `@src/a.py` for `src/a.py`.
        if url := _FILE_URL.match(path):
            path = unquote(path[url.end() :])
        if tilde := _HOME.match(path):
            home = project_of(request.home) if request.home else home_of(project)
            path = home + path[tilde.end() :]
        if is_windows_path(path) or drive_of(cwd):
            path = spelled_like(resolve(cwd, from_windows(path)), project)
        return literal_arg(resolve(cwd, path), NO_SPAN)


@lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    """One spelling for `file_path`, `filePath` and `FilePath`."""
    return key.lower().replace("_", "").replace("-", "")


def values_of(arguments: Mapping[str, Any], keys: frozenset[str]) -> list[Any]:
    """The value of each argument whose plain key is one of `keys`, unless it is null."""
    return [value for key, value in arguments.items() if plain_key(key) in keys and value is not None]


def texts_of(arguments: Mapping[str, Any], keys: frozenset[str]) -> list[str]:
    """The strings that those arguments are, or list."""
    texts: list[str] = []
    for value in values_of(arguments, keys):
        items = value if isinstance(value, list | tuple) else [value]
        texts += (item for item in items if isinstance(item, str))
    return texts


def keys(names: str) -> frozenset[str]:
    return frozenset(map(plain_key, names.split()))
