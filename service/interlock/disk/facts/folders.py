"""How much a folder holds."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from rich.filesize import decimal

from interlock.disk.facts.wording import counted
from interlock.model.text import UNKNOWN

_MOST_FILES = 50_000


def sizes(patterns: Iterable[str]) -> Iterator[str]:
    for pattern in patterns:
        if UNKNOWN in pattern or not os.path.isabs(pattern):
            continue
        paths = [pattern] if os.path.lexists(pattern) else glob.iglob(pattern)
        found = list(islice((size for path in paths for size in _file_sizes(path)), _MOST_FILES))
        files = counted(len(found), "file", at_least=len(found) == _MOST_FILES)
        yield f"{pattern} holds {files}, {decimal(sum(found))}."


def _file_sizes(top: str) -> Iterator[int]:
    """Links are not followed, as `rm` does not follow them."""
    is_folder = os.path.isdir(top) and not os.path.islink(top)
    for folder, _, names in os.walk(top) if is_folder else [("", [], [top])]:
        for name in names:
            with suppress(OSError):
                yield os.lstat(os.path.join(folder, name)).st_size
