"""What git loses when it deletes files: by `git clean`, and with a whole work tree."""

import codecs
import os

import msgspec

from interlock.disk.facts.checkouts import expanded
from interlock.disk.facts.commits import other_heads_loss, ref_loss
from interlock.disk.facts.deletions import deletion
from interlock.disk.facts.repository import Disk, Repository
from interlock.disk.facts.survey import Survey, unwatched
from interlock.disk.git import GitError, records
from interlock.model.facts import CleanLoss, Kind, Loss, RefLoss, WorktreeLoss, total
from interlock.model.stakes import RepositoryStake, Stake

_CLEAN_OPTIONS = frozenset({"-d", "-x", "-X", "-ff"})
_WOULD_REMOVE = b"Would remove "


def clean_loss(disk: Disk, question: CleanLoss) -> Loss:
    # Questions may come from a server. No other option gets through, so none can undo the dry run.
    if not _CLEAN_OPTIONS.issuperset(question.options):
        raise ValueError("`git clean` was given an option that is not known")
    repository = disk.work_tree(question.place)
    excludes = [f"--exclude={pattern}" for pattern in question.excludes]
    pathspecs = expanded(disk, repository, question.pathspecs)
    printed = repository.git.run("clean", "--dry-run", *question.options, *excludes, "--", *pathspecs)
    paths = [
        os.path.normpath(os.path.join(repository.git.folder, _unquoted(line.removeprefix(_WOULD_REMOVE))))
        for line in printed.split(b"\n")
        if line.startswith(_WOULD_REMOVE)
    ]
    survey = Survey(disk)
    return msgspec.structs.replace(deletion(survey, survey.lost_with(paths)), root=repository.root)


def _unquoted(name: bytes) -> str:
    """Git puts a name with unusual characters in quotes, and escapes them as C does."""
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)


def worktree_loss(disk: Disk, question: WorktreeLoss) -> Loss:
    repository = disk.repository(question.place)
    if question.is_any:
        linked = [
            worktree_loss(disk, WorktreeLoss(question.place, root)) for root in _worktrees(repository)[1:]
        ]
        return total([Loss(root=repository.root), *linked])
    root = _worktree_named(repository, question.name) if question.name else ""
    if not os.path.isdir(root):  # Git forgets a work tree whose folder is gone, and its HEAD with it.
        return other_heads_loss(repository)
    survey = Survey(disk)
    files = deletion(survey, {root: survey.work_in(root)})
    commits = ref_loss(disk, RefLoss(root, refs=(), tips=("HEAD",)))
    if files.is_empty and commits.is_empty:
        return Loss(root=root)
    paths = list(files.stake.paths)
    repositories = []
    if not commits.is_empty or any(file.kind is Kind.STAGED for file in files.files):
        repositories.append(RepositoryStake(root, saves_index=True, refs=("HEAD",)))
    if root in paths or repositories:  # These two make the folder a work tree again.
        paths += [os.path.join(root, ".git"), disk.repository(root).git_folder]
    stake = Stake(tuple(paths), tuple(repositories), left_out=files.stake.left_out)
    lost = files.files if root == repository.root else tuple(unwatched(files.files))
    return Loss(lost, commits.commits, commits.commit_count, stake, root)


def _worktrees(repository: Repository) -> list[str]:
    """The main one comes first."""
    fields = records(repository.git.run("worktree", "list", "--porcelain", "-z"), "\0")
    return [field.removeprefix("worktree ") for field in fields if field.startswith("worktree ")]


def _worktree_named(repository: Repository, name: str) -> str:
    """Git takes the name for the end of one work tree's path, and failing that for a path."""
    roots = _worktrees(repository)
    endings = [root for root in roots if root.endswith(f"/{name}")]
    if len(endings) == 1:
        return os.path.realpath(endings[0])
    path = os.path.realpath(os.path.join(repository.git.folder, name))
    if path not in map(os.path.realpath, roots) and os.path.lexists(path):
        raise GitError(f"{name} is no work tree of this repository")
    return path
