"""Paths as text. The file system is never consulted."""

import re
from collections.abc import Iterator
from functools import lru_cache

from interlock.model.text import UNKNOWN
from interlock.model.windows_paths import drive_of, from_windows, is_windows_path

_HOME = re.compile(r"/(?:home|Users|var/home|mnt/[a-z]/Users)/[^/]+|/root(?=/|\Z)")
_UNIX_TEMP = r"(?:/private)?(?:/tmp|/var/tmp|/dev/shm|/var/folders/[^/]+/[^/]+/T)"
_WINDOWS_TEMP = r"/mnt/[a-z]/(?:Users/[^/]+/AppData/Local/Temp|Windows/Temp|[Tt]e?mp)"
TEMP_FOLDER = re.compile(rf"(?:{_UNIX_TEMP}|{_WINDOWS_TEMP})(?=/|\Z)")
_GIT_BASH_DRIVE = re.compile(r"/[a-z](?:/|\Z)")
SOME_HOME = "/home/(user)"
_SOME_PROJECT = f"{SOME_HOME}/(project)"


def resolve(cwd: str, path: str) -> str:
    """`path` without `.` and `..`: absolute, unless it starts somewhere unknown."""
    if path == ".":
        path = f"{cwd or '/'}"
    elif path.startswith("/"):
        if cwd.startswith("/mnt/") and drive_of(cwd) and _GIT_BASH_DRIVE.match(path):
            path = "/mnt" + path
    elif path[1:2] in (":", "\\") and is_windows_path(path):
        path = from_windows(path)
    elif not path.startswith(UNKNOWN):
        path = f"{cwd}/{path}"
    if "/./" not in path and "/.." not in path and "//" not in path and not path.endswith(("/", "/.")):
        return path
    first, *names = path.split("/")
    kept = [first]
    for name in names:
        if name == ".." and UNKNOWN not in kept[-1] and kept[-1] != "..":
            del kept[max(len(kept) - 1, 1) :]
        elif name not in ("", "."):
            kept.append(name)
    return "/".join(kept) or "/"


@lru_cache(maxsize=256)
def project_of(cwd: str) -> str:
    """The folder that a command starts in. If none is given, some project under some home."""
    return resolve(_SOME_PROJECT, cwd)


def home_of(path: str) -> str:
    """The usual home folder that `path` is in. It is only a guess, for a request that names no home."""
    found = _HOME.match(path)
    return found[0] if found else SOME_HOME


def is_temp(path: str) -> bool:
    """Whether `path` is a temp folder, or is in one."""
    return TEMP_FOLDER.match(path) is not None


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def basename(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def displayed(path: str) -> str:
    """`path` without the stand-ins for a home or project that was not given."""
    return path.replace(_SOME_PROJECT, ".").replace(SOME_HOME, "~")


def lineage(path: str) -> Iterator[str]:
    """`path`, and then each folder above it but the root."""
    while path.strip("/"):
        yield path
        path = path.rpartition("/")[0].rstrip("/")
