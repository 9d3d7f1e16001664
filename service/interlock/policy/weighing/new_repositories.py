"""Repositories and work trees that the command itself makes, in which there is no earlier work to lose."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

from interlock.model.effects import Access, Run
from interlock.model.facts import GitSetup, IsFolder, Loss, Paths, Setup, UnsavedWork
from interlock.model.paths import basename, is_within, lineage, resolve
from interlock.policy.examination import Act
from interlock.policy.weighing.assessment import CLEARABLE_GATES, HISTORY_REWRITE
from interlock.policy.weighing.operands import has
from interlock.policy.weighing.paths import may_overlap
from interlock.policy.weighing.sight import Sight
from interlock.readers.programs.git.options import READ_ONLY

_MOST_FOLLOWED = 20
_SHARE_COMMITS = ("push", "fetch", "pull", "remote", "submodule")
_TOUCH_NO_FILES = ("branch", "commit", "tag")


@dataclass(frozen=True, slots=True)
class NewRepository:
    folder: str
    maker: Run
    """The `git init`, `git clone`, `git worktree add` or `cp`."""
    was_absent: bool
    """Whether nothing is in the folder until the command puts it there."""

    @property
    def verb(self) -> str:
        return _verb_of(self.maker)

    def keeps_to_itself(self, run: Run) -> bool:
        """Whether a run in it leaves other work trees alone. Those of one repository share refs."""
        if self.verb != "worktree" or run.operands[0] in ("add", "clean", "restore", "worktree"):
            return True
        if run.operands[0] == "checkout":
            return (has(run, "--") or run.operands[1:] == ["."]) and not has(run, "-b", "-B")
        has_own_head = has(self.maker, "--detach", "-b")
        if has_own_head and run.operands[0] in ("apply", "cherry-pick", "merge", "reset", "revert"):
            return True
        return run.operands in (["reset"], ["reset", "HEAD"])


class NewRepositories:
    def __init__(self, acts: list[Act], sight: Sight) -> None:
        self._acts = acts
        self._sight = sight
        self._found: dict[int, NewRepository | None] = {}
        self._first_imports: dict[str, int] = {}

    @cached_property
    def _git_runs(self) -> list[tuple[int, Run]]:
        runs = ((at, act.run) for at, act in enumerate(self._acts))
        return [(at, run) for at, run in runs if run and run.program == "git" and run.operands]

    @cached_property
    def _makers(self) -> list[tuple[int, Run, str]]:
        runs = ((at, act.run) for at, act in enumerate(self._acts) if act.run)
        makers = [(at, run, folder) for at, run in runs if (folder := _folder_made_by(run))]
        return makers[:_MOST_FOLLOWED]

    def around(self, position: int, run: Run) -> NewRepository | None:
        """The new repository in which the act at `position` runs, or which it removes."""
        if not self._makers or self._sight.git_doubt(run) or self._sight.cwd_is_assumed:
            return None
        place = run.cwd
        if run.operands[:1] == ["worktree"]:
            place = resolve(run.cwd, run.operands[-1]) if run.operands[1:2] == ["remove"] else ""
        folders = set(lineage(place)) if place else set()
        for at, maker, folder in reversed(self._makers):
            if at < position and folder in folders:
                return self._made(at, maker, folder, is_sure=maker.step.number in run.step.after)
        return None

    def _made(self, position: int, maker: Run, folder: str, is_sure: bool) -> NewRepository | None:
        """None if the repository may have been there before."""
        if self._sight.git_doubt(maker) or not self._sight.can_look_at(folder):
            return None
        if maker.program == "cp" and not self._copies_repository(maker):
            return None
        if is_sure and _verb_of(maker) in (
            "clone",
            "worktree",
        ):  # These refuse a folder that has anything in it.
            return NewRepository(folder, maker, was_absent=True)
        if position not in self._found:
            self._found[position] = self._made_where_none_was(position, maker, folder)
        return self._found[position]

    def _copies_repository(self, copy: Run) -> bool:
        """The copy of a linked work tree, whose `.git` is a file, would still act on the original."""
        git_folder = resolve(resolve(copy.cwd, copy.argv[-2]), ".git")
        found = self._sight.ask(IsFolder(git_folder)) if self._sight.can_look_at(git_folder) else None
        return isinstance(found, Paths) and bool(found.paths)

    def _made_where_none_was(self, position: int, maker: Run, folder: str) -> NewRepository | None:
        deleted = (
            each for act in self._acts[:position] for each in act.files if each.access is Access.DELETE
        )
        if any(each.is_recursive and is_within(folder, each.path) for each in deleted):
            return NewRepository(folder, maker, was_absent=True)
        setup = self._sight.ask(GitSetup(folder))
        if not isinstance(setup, Setup) or (setup.folder and setup.root == setup.folder):
            return None
        if setup.folder and _verb_of(maker) != "init":
            return None
        return NewRepository(folder, maker, was_absent=not setup.folder)

    def cleared_gates(self, new: NewRepository, position: int, run: Run) -> frozenset[str]:
        """The gates of which the act at `position` can lose nothing there."""
        if position > self._first_import(new.folder) or not new.keeps_to_itself(run):
            return frozenset()
        # A folder below it may be an older repository.
        spares_files = run.operands[0] in _TOUCH_NO_FILES and run.cwd == new.folder
        if not (new.was_absent or spares_files or self._is_empty(new.folder)):
            return frozenset()
        if self._rewrites_only_new_commits(new, position, run):
            return CLEARABLE_GATES
        return CLEARABLE_GATES - {HISTORY_REWRITE}

    def _first_import(self, folder: str) -> int:
        """The position of the first act that may move or link older work into the folder."""
        if folder not in self._first_imports:
            found = (at for at, act in enumerate(self._acts) if _may_bring_work(act, folder))
            self._first_imports[folder] = next(found, len(self._acts))
        return self._first_imports[folder]

    def _is_empty(self, folder: str) -> bool:
        setup, work = self._sight.ask(GitSetup(folder)), self._sight.ask(UnsavedWork(folder))
        return isinstance(setup, Setup) and not setup.root and isinstance(work, Loss) and work.is_empty

    @cached_property
    def _first_sharing(self) -> int:
        """The position of the first act after which a remote may have a commit of a new repository."""
        return next((at for at, run in self._git_runs if _may_share_commits(run)), len(self._acts))

    def _rewrites_only_new_commits(self, new: NewRepository, position: int, run: Run) -> bool:
        if new.verb == "init":
            return position < self._first_sharing
        if run.operands[0] != "commit":
            return False
        count = bisect_left(self._git_runs, position, key=lambda each: each[0])
        earlier = (self._git_runs[at][1] for at in reversed(range(count)))
        last = next(
            each for each in earlier if each.operands[0] != "add" and each.operands[0] not in READ_ONLY
        )
        is_own_commit = last.operands[0] == "commit" and not has(last, "--amend", "--dry-run")
        return is_own_commit and last.cwd == run.cwd and last.step.number in run.step.after


def _verb_of(maker: Run) -> str:
    return maker.operands[0] if maker.program == "git" else maker.program


def _folder_made_by(run: Run) -> str:
    """The folder in which a run may make a repository or a work tree."""
    match run.argv:
        case ["cp", "-a" | "-r" | "-R" | "-rf" | "-rp" | "-Rp", _, folder]:
            return resolve(run.cwd, folder)
    if run.program != "git" or has(run, "--help", "--separate-git-dir"):
        return ""
    match run.operands:
        case ["init"]:
            return run.cwd
        case ["init", folder] | ["clone", _, folder] | ["worktree", "add", folder, *_]:
            return resolve(run.cwd, folder)
        case ["clone", address] if not has(run, "--bare", "--mirror"):
            name = basename(address.removesuffix("/.git")).rpartition(":")[2]
            return resolve(run.cwd, name.removesuffix(".git"))
    return ""


def _may_share_commits(run: Run) -> bool:
    return run.operands[0] in _SHARE_COMMITS and (
        run.operands[:2] != ["remote", "add"] or has(run, "-f", "--fetch")
    )


def _may_bring_work(act: Act, folder: str) -> bool:
    is_link = act.run is not None and act.run.program == "ln"
    sources = [each.path for each in act.files if each.access is Access.MOVE]
    if not is_link and all(is_within(source, folder) for source in sources):
        return False
    return any(may_overlap(each.path, folder) for each in act.files if each.access is not Access.MOVE)
