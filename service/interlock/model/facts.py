"""The questions that only the disk can answer, and their answers. Both can be sent as JSON."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

import msgspec

from interlock.model.stakes import NO_STAKE, RepositoryStake, Stake
from interlock.model.text import Arg


class _Question(msgspec.Struct, frozen=True, tag=True):
    place: str
    """The absolute path of the file that is asked about, or of the folder in which git would run."""

    def __post_init__(self) -> None:
        """A reader's words are subclasses of `str`, which JSON encoders refuse, so each is made plain."""
        for name in self.__struct_fields__:
            msgspec.structs.force_setattr(self, name, _plain(getattr(self, name)))


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return str(value) if isinstance(value, Arg) else value


class _Answer(msgspec.Struct, frozen=True, tag=True):
    pass


class CannotTell(_Answer, frozen=True):
    """The answer to any question whose look-up failed or came late."""

    reason: str
    stake: Stake = NO_STAKE
    """What can be saved all the same."""
    is_past_limit: bool = False
    """Whether a limit of size or time stopped the look-up, so that there may well be more to find."""


# Questions whose answers change how a call is read.


class FileText(_Question, frozen=True):
    """What does this file say? It is asked of scripts, makefiles and package manifests."""


class Text(_Answer, frozen=True):
    """The answer to `FileText` and `GitListing`."""

    text: str | None
    """None if no regular file is there, or if it is a compiled program or a JavaScript bundle."""


class FilesMatching(_Question, frozen=True):
    """Which files does a glob match from this folder? `**` enters neither dependencies nor hidden folders."""

    pattern: str


class IsFolder(_Question, frozen=True):
    """Is a folder here? The answer holds its path if so."""


class Submodules(_Question, frozen=True):
    """Which submodules are checked out in this work tree, at any depth?"""


class Paths(_Answer, frozen=True):
    """The answer to `FilesMatching`, `IsFolder`, `OtherNames` and `Submodules`."""

    paths: tuple[str, ...]
    """Absolute, and in order."""


class GitSetup(_Question, frozen=True):
    """Which repository does git find in this folder, and how is it configured?"""


class Setup(_Answer, frozen=True):
    """The answer to `GitSetup`."""

    config: dict[str, list[str]]
    """The aliases, and the settings that decide what a push, a pull or a clean does, by key in lower case."""
    folder: str = ""
    """The folder with its links resolved. It is empty if the folder is not there yet."""
    root: str = ""
    """This and all below are empty outside a repository."""
    common_folder: str = ""
    """The git folder that holds the refs, which all of a repository's work trees share."""
    branch: str = ""
    """The branch that is checked out. It is empty if HEAD is detached."""
    branches: tuple[str, ...] = ()
    paused_rebase: str = ""
    """The full name of the branch whose rebase has stopped, or `HEAD` if that had none, or else empty."""
    has_autostash: bool = False
    """Whether that rebase has put changes aside, which come back when it ends."""


class GitListing(_Question, frozen=True):
    """What does git print here, given words that only list the names of commits, refs or files?"""

    args: tuple[str, ...]


class CurrentBranch(_Question, frozen=True):
    """Which branch is checked out in this folder?"""


class CheckoutTarget(_Question, frozen=True):
    """What would `git checkout NAME` take this name for?"""

    name: str


class Branch(_Answer, frozen=True):
    """The answer to `CurrentBranch` and `CheckoutTarget`."""

    name: str
    """The local branch, which a checkout may yet have to make. It is empty for any other revision."""
    revision: str = ""
    """For `CheckoutTarget`: what would be checked out. It is empty if the name is no revision."""
    is_path: bool = False
    """For `CheckoutTarget`: whether the name is no revision, and a file or folder has it."""


# Questions about what an act would lose. `Loss` answers them all.


class PathLoss(_Question, frozen=True):
    """What is lost if this path is deleted or overwritten?"""

    pattern: str = ""
    """The path as a glob, if the shell would expand it."""
    found_name: str = ""
    """If set, only what has a name that matches this glob is lost, at any depth below the path."""
    is_recursive: bool = False
    follows_link: bool = False
    spares_temp: bool = True
    """Whether files in a temp folder are scratch, unless a repository holds them."""
    matches_hidden: bool = False
    """Whether a wildcard in `pattern` matches names that start with a dot."""
    unless_folder: str = ""
    """If set, nothing is lost so long as this folder is there."""


class UnsavedWork(_Question, frozen=True):
    """Which changed, untracked and small ignored files are in this folder?"""

    includes_ignored: bool = True


class Pathspec(msgspec.Struct, frozen=True):
    """A word that tells git which files to act on."""

    text: str
    pattern: str = ""
    """The word as a glob, if the shell would expand it before git sees it."""


class OtherNames(_Question, frozen=True):
    """Under which other paths, through links, are some files known? `place` is the project."""

    paths: tuple[Pathspec, ...]
    follows_link: bool
    """Whether the files are written to, which reaches what a last link leads to, and their hard links."""


class Discards(StrEnum):
    """Which uncommitted changes a checkout throws away."""

    NOTHING = "nothing"
    """It stops rather than lose one, but still overwrites ignored files that are in its way."""
    UNWATCHED = "unwatched"
    """Those to files marked assume-unchanged, which a stash or a failed merge resets without saving."""
    FILES = "files"
    """Those in the work tree, and none in the index."""
    INDEX = "index"
    """Those in the index, and none in the work tree."""
    STAGED = "staged"
    """Those to files that are staged, in both places."""
    EVERYTHING = "everything"


class CheckoutLoss(_Question, frozen=True):
    """What is lost if git replaces files or index entries, as `checkout`, `restore` and `reset` do?"""

    discards: Discards
    source: str = ""
    """The revision that the new content comes from. If empty, it comes from the index."""
    pathspecs: tuple[Pathspec, ...] = ()
    """If there are none, the whole work tree is meant."""
    is_overlay: bool = False
    """Whether files that `source` lacks are left alone."""
    enters_submodules: bool | None = False
    """If None, `submodule.recurse` decides."""


class CleanLoss(_Question, frozen=True):
    """What is lost to `git clean`?"""

    options: tuple[str, ...]
    """Of `-d`, `-x`, `-X` and `-ff`."""
    excludes: tuple[str, ...] = ()
    pathspecs: tuple[Pathspec, ...] = ()


class SubmoduleLoss(_Question, frozen=True):
    """What is lost if these submodules are removed, or else put back at their recorded commits?"""

    pathspecs: tuple[Pathspec, ...]
    removes: bool
    discards: Discards = Discards.EVERYTHING


class WorktreeLoss(_Question, frozen=True):
    """What is lost to `git worktree remove`?"""

    name: str = ""
    """If empty, the question is which commits only the HEAD of some other work tree holds."""
    is_any: bool = False
    """Whether the name is not known, so that each linked work tree may be meant."""


class RefLoss(_Question, frozen=True):
    """Which commits does no ref hold once these refs have moved or gone?"""

    refs: tuple[str, ...]
    """Their full names. `HEAD` stands for the branch that is checked out. If none, a detached HEAD moves."""
    tips: tuple[str, ...]
    """The revisions that they point at by then."""
    target: str = ""
    """The revision that they move to, where that is sure."""
    keeps: tuple[str, ...] = ()
    """Other revisions that refs point at afterwards, though they may not today."""
    changed_refs: tuple[str, ...] = ()
    """Refs that earlier steps have changed, so that what they hold today does not count."""
    moves_files: bool = False


class SomeRefsLoss(_Question, frozen=True):
    """Which commits may be left behind if refs go whose names are only partly known?"""

    prefix: str
    """Such as `refs/heads/`."""
    has_switched: bool = False
    """Whether another branch is checked out by then, so that today's may go too."""


class RewriteLoss(_Question, frozen=True):
    """Which of the commits that would be rewritten are on a remote?"""

    ref: str
    """The full name of the branch, or `HEAD`. If empty, every branch and tag is rewritten."""
    tip: str = ""
    base: str = ""
    """The revision whose history is kept. If empty, none is."""
    pushed: tuple[str, ...] = ()
    """Revisions that earlier steps have published."""
    is_amend: bool = False
    """Whether only `tip` itself is rewritten, even if it is a merge or the first commit."""
    skips_if_based: bool = False
    """Whether nothing happens if the commits already stand on `base` in a line, as with a plain rebase."""
    moves_files: bool = False
    moves_stacked_branches: bool | None = False
    """Whether other branches among those commits move too. If None, `rebase.updateRefs` decides."""


class RemoteLoss(_Question, frozen=True):
    """As last fetched, which commits would a remote's branch lose to a push?"""

    tracking_ref: str
    source: str
    """The revision that replaces it. If empty, it is deleted, and what other remote branches hold is kept."""


class StashLoss(_Question, frozen=True):
    """Which stashes would be dropped?"""

    entry: str = ""
    """Such as `stash@{1}`. If empty, all of them."""


class PausedRebaseLoss(_Question, frozen=True):
    """Which commits does a rebase that has stopped replace, when it goes on?"""


class UnreachableLoss(_Question, frozen=True):
    """Which commits, of those that no ref holds, could no longer be found?"""

    in_reflogs: bool
    """Whether those are meant that only a reflog holds, or those that not even a reflog does."""


class Kind(StrEnum):
    """Why a file's content is in no commit."""

    CHANGED = "changed"
    STAGED = "staged"
    UNTRACKED = "untracked"
    IGNORED = "ignored"
    OUTSIDE = "outside"
    """It is in no work tree."""
    HISTORY = "history"
    """It is a repository's own folder, or a folder in that."""
    UNCOUNTED = "uncounted"
    """It is a folder with too many files to list."""


class UnsavedFile(msgspec.Struct, frozen=True, array_like=True):
    path: str
    kind: Kind
    size: int = 0
    blob: str = ""
    """Git's id for the content, where that was worked out."""
    is_unwatched: bool = False
    """Whether `git add` and `git stash` would miss it, as they do a file in a submodule."""


class Commit(msgspec.Struct, frozen=True, array_like=True):
    id: str
    summary: str


class Loss(_Answer, frozen=True):
    """What would be lost, and what to save so that it can be brought back."""

    files: tuple[UnsavedFile, ...] = ()
    commits: tuple[Commit, ...] = ()
    """The newest of them, if they are very many."""
    commit_count: int = 0
    stake: Stake = NO_STAKE
    """It may hold something though nothing is lost, such as the old tip of a branch."""
    root: str = ""
    """The work tree that was looked at, if there was one."""
    rest: Stake = NO_STAKE
    """Small targets that git holds. They join a snapshot that is taken anyway, so that its undo is whole."""

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.commits)


def total(losses: Iterable[Loss]) -> Loss:
    """Several losses as one."""
    parts = list(losses)
    return Loss(
        tuple(file for part in parts for file in part.files),
        tuple(commit for part in parts for commit in part.commits),
        sum(part.commit_count for part in parts),
        total_stake(part.stake for part in parts),
        parts[0].root,
    )


def total_stake(stakes: Iterable[Stake]) -> Stake:
    """The stakes of a call's steps, in their order, as one. It is certain if any of them is."""
    parts = [stake for stake in stakes if not stake.is_empty]
    if not parts:
        return NO_STAKE
    by_work_tree: dict[str, list[RepositoryStake]] = {}
    for repository in (each for part in parts for each in part.repositories):
        by_work_tree.setdefault(repository.work_tree, []).append(repository)
    return Stake(
        tuple(dict.fromkeys(path for part in parts for path in part.paths)),
        tuple(map(_total_in_repository, by_work_tree.values())),
        any(part.is_certain for part in parts),
        tuple(dict.fromkeys(path for part in parts for path in part.left_out)),
    )


def _total_in_repository(parts: list[RepositoryStake]) -> RepositoryStake:
    # What one step keeps, a later one may drop.
    last_to_move_refs = next((part for part in reversed(parts) if part.refs), parts[-1])
    return RepositoryStake(
        parts[0].work_tree,
        saves_index=any(part.saves_index for part in parts),
        refs=tuple(dict.fromkeys(ref for part in parts for ref in part.refs)),
        keeps=last_to_move_refs.keeps,
        moves_files=any(part.moves_files for part in parts),
        commits=tuple(dict.fromkeys(commit for part in parts for commit in part.commits)),
    )


LossQuestion = (
    PathLoss
    | UnsavedWork
    | CheckoutLoss
    | CleanLoss
    | SubmoduleLoss
    | WorktreeLoss
    | RefLoss
    | SomeRefsLoss
    | RewriteLoss
    | RemoteLoss
    | StashLoss
    | PausedRebaseLoss
    | UnreachableLoss
)
Question = (
    FileText
    | FilesMatching
    | IsFolder
    | OtherNames
    | Submodules
    | GitSetup
    | GitListing
    | CurrentBranch
    | CheckoutTarget
    | LossQuestion
)
Answer = Text | Paths | Setup | Branch | Loss | CannotTell
Facts = Mapping[Question, Answer]
