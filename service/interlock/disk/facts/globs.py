"""Expanding globs."""

import glob
import os
import re

from interlock.disk.git import Deadline
from interlock.model.facts import CannotTell, FilesMatching, Paths

_MOST_MATCHING_FILES = 2_000
_CHARACTER_CLASS = re.compile(r"\[[^][]*\[:\w+:\][^]]*\]")


def expand(
    text: str, pattern: str, deadline: Deadline, folder: str | None = None, hidden: bool = False
) -> list[str]:
    """What the shell makes of a word in `folder`. With no pattern, or no match, it stands for itself."""
    if not pattern:
        return [text]
    # Python knows neither `[[:digit:]]`, for which any character stands here, nor `[^a]`.
    pattern = _CHARACTER_CLASS.sub("?", pattern).replace("[^", "[!")
    matches = []
    for match in glob.iglob(pattern, root_dir=folder, recursive=True, include_hidden=hidden):
        deadline.seconds_left()
        matches.append(match)
    return matches or [text]


def files_matching(question: FilesMatching, deadline: Deadline) -> Paths | CannotTell:
    paths = [question.place]
    for part in question.pattern.split("/"):
        if part == "**":
            paths = [folder for top in paths for folder in _source_folders(top, deadline)]
        else:
            paths = [os.path.join(top, name) for top in paths for name in glob.glob(part, root_dir=top)]
    files = sorted({os.path.normpath(path) for path in paths if os.path.isfile(path)})
    if len(files) > _MOST_MATCHING_FILES:
        return CannotTell(f"more than {_MOST_MATCHING_FILES:,} files match")
    return Paths(tuple(files))


def _source_folders(top: str, deadline: Deadline) -> list[str]:
    folders = []
    for folder, subfolders, _ in os.walk(top):
        deadline.seconds_left()
        folders.append(folder)
        subfolders[:] = [name for name in subfolders if name != "node_modules" and not name.startswith(".")]
    return folders
