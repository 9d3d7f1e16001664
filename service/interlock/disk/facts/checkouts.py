"""What git loses when it replaces files: by a checkout or a reset, in the work tree and its submodules."""

import os
from collections.abc import Iterable, Sequence

import msgspec

from interlock.disk.facts import globs
from interlock.disk.facts.commits import ref_loss
from interlock.disk.facts.deletions import deletion
from interlock.disk.facts.held_content import not_held
from interlock.disk.facts.repository import WHOLE_TREE, Disk, Repository, is_work_tree_root
from interlock.disk.facts.status import Change, read_status, read_unwatched
from interlock.disk.facts.survey import Survey, ancestry, is_folder, unsaved_in, unwatched
from interlock.disk.git import GitError, records
from interlock.model.facts import (
    CheckoutLoss,
    Discards,
    Kind,
    Loss,
    Paths,
    Pathspec,
    RefLoss,
    SubmoduleLoss,
    Submodules,
    UnsavedFile,
    total,
)
from interlock.model.stakes import RepositoryStake, Stake


def expanded(disk: Disk, repository: Repository, pathspecs: Iterable[Pathspec]) -> list[str]:
    """The words that git gets once the shell has expanded its globs."""
    folder = repository.git.folder
    return [
        word for each in pathspecs for word in globs.expand(each.text, each.pattern, disk.deadline, folder)
    ]


def checkout_loss(disk: Disk, question: CheckoutLoss) -> Loss:
    repository = disk.work_tree(question.place)
    pathspecs = expanded(disk, repository, question.pathspecs) or [WHOLE_TREE]
    source = question.source
    if question.discards is Discards.NOTHING:
        in_the_way = _in_the_way(disk, repository, _arriving_files(repository, source, pathspecs))
        return _file_loss(repository, [file for file in in_the_way if file.kind is Kind.IGNORED], [])

    if question.discards is Discards.UNWATCHED:
        changes = read_unwatched(repository, pathspecs).changes
        return _file_loss(repository, [file for change in changes for file in unsaved_in(change)], [])

    status = read_status(repository, pathspecs, lists_others=False)
    changes = [change for change in status.changes if _is_discarded(change, question.discards)]
    if not source:
        changes = [change for change in changes if change.is_in_index]
    elif question.is_overlay:
        changes = _those_in(repository, source, changes)
    files = [file for change in changes for file in _discarded_content(change, question.discards)]
    if question.discards is Discards.INDEX:
        return _file_loss(repository, not_held(repository, files, source, status.changes), changes)

    # A tracked file that is gone may have a folder in its place, or a file in place of its folder.
    arriving = [change.path for change in changes if not os.path.isfile(change.path)]
    files += _in_the_way(disk, repository, arriving + _arriving_files(repository, source, pathspecs))
    losses = [_file_loss(repository, not_held(repository, files, source, status.changes), changes)]
    if source and question.discards is Discards.FILES:
        losses.append(_staged_only_afterwards(repository, status.changes))
    for path, recorded in status.submodules.items() if _enters_submodules(repository, question) else ():
        commit = _recorded_commit(repository, source, path) if source else recorded
        losses += _submodule_reset(disk, path, commit, Discards.EVERYTHING)
    return total(losses)


def _staged_only_afterwards(repository: Repository, changes: list[Change]) -> Loss:
    """Staged content that leaves its file is saved, since the next `git add` replaces it without a look."""
    paths = tuple(change.path for change in changes if change.staged_blob and not change.is_changed)
    return Loss(stake=Stake(paths), root=repository.root)


def _enters_submodules(repository: Repository, question: CheckoutLoss) -> bool:
    if question.enters_submodules is None:
        return repository.is_enabled("submodule.recurse")
    return question.enters_submodules


def _recorded_commit(repository: Repository, source: str, path: str) -> str:
    """The commit that `source` records for a submodule, or nothing if it has no such submodule."""
    name = repository.name_in(source, path)
    return "".join(
        records(
            repository.git.run("rev-parse", "--quiet", "--verify", "--end-of-options", name, may_fail=True)
        )
    )


def _is_discarded(change: Change, discards: Discards) -> bool:
    if discards is Discards.FILES:
        return change.is_changed
    return change.is_staged or discards is Discards.EVERYTHING


def _discarded_content(change: Change, discards: Discards) -> list[UnsavedFile]:
    files = list(unsaved_in(change))
    if discards is Discards.FILES:
        return [file for file in files if file.kind is Kind.CHANGED]
    if discards is Discards.INDEX:  # What is staged lives on in the file, unless that has changed since.
        return [file for file in files if file.kind is Kind.STAGED and change.is_changed]
    return files


def _those_in(repository: Repository, source: str, changes: list[Change]) -> list[Change]:
    """The changes to paths that `source` has. One whose name git cannot be asked about is kept."""
    names = {change: repository.name_in(source, change.path) for change in changes}
    present = repository.ids([source, *names.values()])
    if source not in present or ":" in source:  # Then no name can be made of the source and a path.
        return changes
    return [change for change, name in names.items() if name in present or "\n" in name or "\r" in name]


def _arriving_files(repository: Repository, source: str, pathspecs: Sequence[str]) -> list[str]:
    """The files that `source` has and the index lacks. For HEAD, the status has already named them."""
    if source in ("", "HEAD"):
        return []
    options = ("--cached", "-z", "--name-only", "--no-renames", "--diff-filter=DT")
    try:
        printed = repository.git.run("diff-index", *options, "--end-of-options", source, "--", *pathspecs)
    except GitError:
        if repository.ids([source]):
            raise
        return []  # Git will refuse the name too, unless a fetch comes first, which has its own precaution.
    return [repository.absolute(name) for name in records(printed, "\0")]


def _in_the_way(disk: Disk, repository: Repository, arriving: list[str]) -> list[UnsavedFile]:
    """The untracked and ignored files that stand where git must put a file, or one of its folders."""
    obstacles = set()
    for path in arriving:
        disk.deadline.seconds_left()
        parts = [part for part in ancestry(path) if len(part) > len(repository.root)]
        first_non_folder = next((part for part in reversed(parts) if not is_folder(part)), path)
        if os.path.lexists(first_non_folder) and not is_work_tree_root(first_non_folder):
            obstacles.add(first_non_folder)
    found = Survey(disk).lost_with(sorted(obstacles))
    return [file for files in found.values() for file in files]


def _file_loss(repository: Repository, files: list[UnsavedFile], changes: list[Change]) -> Loss:
    """If anything is lost, every change is saved, so that an undo puts back just what was there."""
    if not files:
        return Loss(root=repository.root)
    paths = [file.path for file in files] + [each.path for each in changes if not is_folder(each.path)]
    index = RepositoryStake(repository.root, saves_index=True)
    is_staged = any(change.is_staged for change in changes)
    stake = Stake(tuple(dict.fromkeys(paths)), (index,) if is_staged else ())
    return Loss(tuple(files), stake=stake, root=repository.root)


def submodules(disk: Disk, question: Submodules) -> Paths:
    recorded = read_unwatched(disk.work_tree(question.place), [WHOLE_TREE]).submodules
    present = [path for path in recorded if is_folder(path) and is_work_tree_root(path)]
    inner = [path for outer in present for path in submodules(disk, Submodules(outer)).paths]
    return Paths(tuple(sorted(present + inner)))


def submodule_loss(disk: Disk, question: SubmoduleLoss) -> Loss:
    repository = disk.work_tree(question.place)
    pathspecs = expanded(disk, repository, question.pathspecs) or [WHOLE_TREE]
    losses = []
    for path, recorded in read_unwatched(repository, pathspecs).submodules.items():
        losses += _submodule_reset(disk, path, "" if question.removes else recorded, question.discards)
    return total([Loss(root=repository.root), *losses])


def _submodule_reset(disk: Disk, path: str, commit: str, discards: Discards) -> list[Loss]:
    """What is lost when a submodule is put at `commit` or, with no commit, removed."""
    if not is_work_tree_root(path):
        return []
    commits = ref_loss(disk, RefLoss(path, refs=(), tips=("HEAD",), target=commit, moves_files=True))
    if commit:
        files = checkout_loss(disk, CheckoutLoss(path, discards, commit, enters_submodules=True))
    else:
        survey = Survey(disk)
        files = deletion(survey, survey.lost_with([path]))
    return [msgspec.structs.replace(files, files=tuple(unwatched(files.files))), commits]
