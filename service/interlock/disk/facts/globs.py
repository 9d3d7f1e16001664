"""Expanding globs, and finding the other names that links give to files."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from interlock.disk.facts import regenerable
from interlock.disk.git import Deadline
from interlock.model.facts import CannotTell, FilesMatching, OtherNames, Paths
from interlock.model.paths import is_within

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


def other_names(question: OtherNames, deadline: Deadline) -> Paths:
    """A path in the project starts as the project's own does, though that may lead through a link too."""
    project, real_project = question.place, os.path.realpath(question.place)
    named = {path for each in question.paths for path in expand(each.text, each.pattern, deadline)}
    real = {_real_path(path, question.follows_link) for path in named}
    if question.follows_link:
        real.update(_hard_links(real, real_project, deadline))
    spelled = {
        project + path.removeprefix(real_project) if is_within(path, real_project) else path for path in real
    }
    return Paths(tuple(sorted(spelled - named)))


def _real_path(path: str, follows_link: bool) -> str:
    if follows_link:
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _hard_links(paths: set[str], top: str, deadline: Deadline) -> list[str]:
    """Every name that these files have below `top`. It is searched only if a file has several."""
    statuses = (os.stat(path) for path in paths if os.path.isfile(path))
    shared = {(status.st_dev, status.st_ino) for status in statuses if status.st_nlink > 1}
    inodes = {inode for _, inode in shared}
    if not shared:
        return []
    candidates = (entry for entry in _files_of_people(top, deadline) if entry.inode() in inodes)
    return [entry.path for entry in candidates if (entry.stat().st_dev, entry.inode()) in shared]


def _files_of_people(top: str, deadline: Deadline) -> Iterator[os.DirEntry[str]]:
    """The files below a folder, less those of git, caches and dependencies."""
    waiting = [top]
    while waiting:
        deadline.seconds_left()
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield entry
                elif not (entry.name == ".git" or regenerable.is_cache(entry.name)):
                    waiting.append(entry.path)
