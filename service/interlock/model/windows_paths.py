r"""Windows paths, written as WSL writes them, so that one rule covers `C:\Users` and `/mnt/c/Users`."""

import re

_DRIVE = re.compile(r"(?:[\\/]{2}[?.][\\/])?([A-Za-z]):(?:[\\/]|\Z)")
_MOUNTED_DRIVE = re.compile(r"/mnt/([a-z])(?=/|\Z)")
_WSL_SHARE = re.compile(r"\\\\wsl(?:\$|\.localhost)\\[^\\]+", re.IGNORECASE)
_USERS = re.compile(r"\Ausers(?=/|\Z)", re.IGNORECASE)
_SHARES = "/mnt/(network)"


def is_windows_path(path: str) -> bool:
    """Whether `path` starts with a drive or a network share."""
    return path.startswith("\\\\") or _DRIVE.match(path) is not None


def drive_of(path: str) -> str:
    """The root of the drive that a converted path is on, or nothing if it is on none."""
    drive = _MOUNTED_DRIVE.match(path)
    return drive[0] if drive else ""


def from_windows(path: str) -> str:
    """`path` with slashes, and with any drive or share as a folder in `/mnt`."""
    if drive := _DRIVE.match(path):
        rest = _USERS.sub("Users", path[drive.end() :].replace("\\", "/"))
        return f"/mnt/{drive[1].lower()}/{rest}"
    if share := _WSL_SHARE.match(path):
        return path[share.end() :].replace("\\", "/") or "/"
    if path.startswith("\\\\"):
        return _SHARES + path[1:].replace("\\", "/")
    return path.replace("\\", "/")


def spelled_like(path: str, folder: str) -> str:
    """Windows ignores case, so the leading names that `path` shares with `folder` take its spelling."""
    names = path.split("/")
    for at, (name, known) in enumerate(zip(names, folder.split("/"), strict=False)):
        if name.lower() != known.lower():
            break
        names[at] = known
    return "/".join(names)
