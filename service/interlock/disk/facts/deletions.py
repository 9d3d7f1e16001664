"""What deleting or overwriting files loses, and what to save where the files are not known."""

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import msgspec

from interlock.disk.facts import globs, regenerable
from interlock.disk.facts.repository import Disk, enclosing_root
from interlock.disk.facts.survey import Survey, ancestry, is_folder
from interlock.disk.git import GitError
from interlock.model.facts import CannotTell, Kind, Loss, PathLoss, UnsavedFile, UnsavedWork
from interlock.model.paths import is_temp
from interlock.model.stakes import NO_STAKE, RepositoryStake, Stake

_SMALL_FOLDER_ENTRIES = 200
_SMALL_BYTES = 4 << 20
_MOST_FILES_SAVED_AS_PRECAUTION = 2_000


def path_losses(disk: Disk, questions: Sequence[PathLoss]) -> dict[PathLoss, Loss]:
    """Many questions at once, so that git runs once for all of them, and not at all if no file is there."""
    targets = {question: _existing_targets(disk, question) for question in questions}
    survey = Survey(disk)
    found = survey.lost_with(path for paths in targets.values() for path in paths)
    named = [path for question, paths in targets.items() if not question.found_name for path in paths]
    held = {path for path in named if not found[path] and survey.regenerable.isdisjoint(ancestry(path))}
    if not _are_small(held, survey.regenerable):
        held = set()
    losses = {}
    for question, paths in targets.items():
        lost = {path: found[path] for path in paths}
        if question.found_name:
            losses[question] = _found_by_name(question, lost)
        else:
            rest = _stake_of([path for path in paths if path in held], survey)
            losses[question] = msgspec.structs.replace(deletion(survey, lost), rest=rest)
    return losses


def path_loss(disk: Disk, question: PathLoss) -> Loss | CannotTell:
    """If git cannot say which of the files are unsaved, all of them are to be saved."""
    targets = _existing_targets(disk, question)
    try:
        return path_losses(disk, [question])[question]
    except (GitError, OSError) as error:
        return CannotTell(str(error), Stake(() if question.found_name else tuple(targets), is_certain=False))


def _existing_targets(disk: Disk, question: PathLoss) -> list[str]:
    if os.path.isdir(question.unless_folder):
        return []
    targets = []
    for word in globs.expand(question.place, question.pattern, disk.deadline, hidden=question.matches_hidden):
        folder, name = os.path.split(word)
        path = os.path.normpath(os.path.join(os.path.realpath(folder), name))
        if question.follows_link:
            path = os.path.realpath(path)
        if not os.path.lexists(path) or (is_folder(path) and not question.is_recursive):
            continue
        is_in_repository = enclosing_root(os.path.dirname(path)) is not None
        if is_in_repository and regenerable.is_cache(question.found_name):
            continue
        if is_in_repository or not (question.spares_temp and is_temp(path)):
            targets.append(path)
    return targets


def deletion(survey: Survey, lost: dict[str, list[UnsavedFile]]) -> Loss:
    """The loss of some paths. A small folder is saved whole, so that an undo brings all of it back."""
    paths: list[str] = []
    for path, files in lost.items():
        if files and is_folder(path) and _are_small([path], survey.regenerable):
            paths.append(path)
        else:
            paths += (file.path for file in files)
    every_file = dict.fromkeys(file for files in lost.values() for file in files)
    return Loss(tuple(every_file), stake=_stake_of(paths, survey))


def _stake_of(paths: list[str], survey: Survey) -> Stake:
    saved = dict.fromkeys(paths)
    if not saved:
        return NO_STAKE
    left_out = (part for part in survey.regenerable if not saved.keys().isdisjoint(ancestry(part)))
    return Stake(tuple(saved), left_out=tuple(sorted(left_out)))


def _found_by_name(question: PathLoss, lost: dict[str, list[UnsavedFile]]) -> Loss:
    """Of a folder too large to list, it is not known whether a search finds anything."""
    name = question.found_name.lower()
    matched = []
    is_certain = True
    for top, files in lost.items():
        for file in files:
            names = file.path[len(os.path.dirname(top)) :].lower().split("/")
            if any(fnmatchcase(each, name) for each in names if each):
                matched.append(file)
            elif file.kind is Kind.UNCOUNTED:
                is_certain = False
    return Loss(tuple(matched), stake=Stake(_paths_of(matched), is_certain=is_certain))


def unsaved_work(disk: Disk, question: UnsavedWork) -> Loss:
    folder = os.path.realpath(question.place)
    if not os.path.isdir(folder):
        return Loss()
    files = Survey(disk, _MOST_FILES_SAVED_AS_PRECAUTION).work_in(folder)
    if not question.includes_ignored:
        files = [file for file in files if file.kind is not Kind.IGNORED]
    saved = [file for file in files if _is_worth_a_precaution(file)]
    roots = {enclosing_root(os.path.dirname(file.path)) for file in files if file.kind is Kind.STAGED}
    indexes = tuple(RepositoryStake(root, saves_index=True) for root in sorted(filter(None, roots)))
    return Loss(tuple(files), stake=Stake(_paths_of(saved), indexes, is_certain=False))


def _is_worth_a_precaution(file: UnsavedFile) -> bool:
    if file.kind in (Kind.IGNORED, Kind.OUTSIDE):
        return file.size <= _SMALL_BYTES
    return file.kind not in (Kind.HISTORY, Kind.UNCOUNTED)


def _paths_of(files: Iterable[UnsavedFile]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(file.path for file in files))


def _are_small(paths: Iterable[str], left_out: set[str]) -> bool:
    entries = size = 0
    waiting = list(paths)
    while waiting:
        path = waiting.pop()
        if path in left_out:
            continue
        entries += 1
        size += os.lstat(path).st_size
        if is_folder(path):
            waiting += (os.path.join(path, name) for name in os.listdir(path))
        if entries + len(waiting) > _SMALL_FOLDER_ENTRIES or size > _SMALL_BYTES:
            return False
    return True
