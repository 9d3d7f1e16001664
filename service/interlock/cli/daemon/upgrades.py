"""Noticing that the installed code is no longer the code that runs."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import interlock

_CHECK_SECONDS = 2


def code_stamp() -> str:
    """A value that changes whenever a file of the package does, or the package moves."""
    stamp = hashlib.sha256()
    for folder, subfolders, names in os.walk(Path(interlock.__file__).parent):
        subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
        for name in sorted(names):
            path = os.path.join(folder, name)
            with suppress(FileNotFoundError):
                status = os.stat(path)
                stamp.update(os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}\n"))
    return stamp.hexdigest()


def watch(running_stamp: str, on_upgrade: Callable[[], object]) -> NoReturn:
    """Call `on_upgrade` once for each new state of the code, when the installer seems to have finished."""
    handled = previous = running_stamp
    while True:
        time.sleep(_CHECK_SECONDS)
        current = code_stamp()
        if current == previous and current != handled:
            handled = current
            on_upgrade()
        previous = current
