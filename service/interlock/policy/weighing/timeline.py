"""The ways in which a command's earlier steps may have left a repository."""

import re
from bisect import bisect_left
from functools import cached_property

from interlock.model.effects import Access, Run
from interlock.model.facts import GitSetup, Setup
from interlock.model.paths import basename, is_within, resolve
from interlock.policy.examination import Act
from interlock.policy.weighing.following import GitStep
from interlock.policy.weighing.progress import Progress
from interlock.policy.weighing.sight import Sight
from interlock.readers.programs.git.options import READ_ONLY
from interlock.readers.programs.git.pushes import BRANCHES

_MOST_OUTCOMES = 16
"""Each step that may or may not have succeeded doubles them."""
_MOST_STEPS = 100

_WRITE_ONLY_WHAT_THEY_NAME = frozenset(
    """
    = < > : . [ [[ alias base64 basename break cat cd chmod cmp column comm command continue cp cut date
    declare df diff dirname du echo egrep env eval exec exit export false fd fgrep file find getopts grep
    head hostname id jq less ln local ls md5sum mkdir mktemp more mv nl popd printenv printf ps pushd pwd read
    readlink readonly realpath return rg rm rmdir sed seq set sha256sum shasum shift shopt sleep sort source
    stat tac tail tee test touch tr trap tree true type umask uname uniq unlink unset wait wc which whoami
    xargs
    """.split()
)
"""Programs that change no file but those of their effects. Any other may make new work."""
_DRIVE_GIT = frozenset("gh glab jj gt lazygit tig git-lfs git-flow git-town lerna semantic-release".split())
"""Programs that may commit, push or switch branches."""
_MAKE_NO_WORK = frozenset("branch checkout clean fetch remote reset restore switch tag".split())
"""In a fresh clone, these only move what the remote has."""
_SHELLS = ("sh", "bash", "dash", "zsh")
_INTERPRETERS = ("python", "node", "deno", "perl", "ruby", "php", "awk")
"""Of what these run, only the literal commands are read."""
_STEERS_GIT = re.compile(r"/\.git(?:ignore|attributes|/info/.*)?\Z|/\.(?:git)?\*")
_GH_QUERIES = frozenset("view list status diff checks watch".split())


class Timeline:
    def __init__(self, acts: list[Act], sight: Sight) -> None:
        self._sight = sight
        self._acts = acts

    @cached_property
    def _steps(self) -> list[tuple[int, Act]]:
        """The acts that may change a repository, each with its position."""
        parents = {number for act in self._acts if act.run for number in act.run.step.parents}
        return [
            (at, act)
            for at, act in enumerate(self._acts)
            if _may_change_repository(act) and not _is_seen_through(act, parents)
        ]

    @cached_property
    def _visiting_steps(self) -> set[int]:
        runs = (act.run for _, act in self._steps if act.run and act.run.program == "git")
        return {run.step.number for run in runs if run.operands[0] in ("submodule", "for-each-repo")}

    def is_in_fresh_clone(self, position: int, run: Run) -> bool:
        """Whether an earlier step has surely cloned into the run's folder, and none since has made work."""
        if self._sight.git_doubt(run) or self._sight.cwd_is_assumed:
            return False
        for act in reversed(self._earlier(position, run)):
            step = act.run
            if step is None or step.program != "git":
                return False
            if step.operands[0] == "clone":
                return step.step.number in run.step.after and run.cwd == _clone_folder(step)
            if step.operands[0] not in _MAKE_NO_WORK:
                return False
        return False

    def _earlier(self, position: int, run: Run) -> list[Act]:
        """The steps before `run`. Of very many, only the latest are given, and still too many to follow."""
        count = bisect_left(self._steps, position, key=lambda step: step[0])
        if count > _MOST_STEPS:
            return [act for _, act in self._steps[count - _MOST_STEPS - 1 : count]]
        return [act for _, act in self._steps[:count] if not _only_launches(act, run)]

    def runs_elsewhere(self, run: Run) -> bool:
        """Whether git starts it in other folders than the one that the command shows."""
        return not self._visiting_steps.isdisjoint(run.step.parents)

    def before(self, position: int, run: Run) -> list[Progress]:
        """Each way in which things may stand when `run`, the act at `position`, starts."""
        earlier = self._earlier(position, run)
        if len(earlier) > _MOST_STEPS:
            return [_doubted("so many steps")]
        if not any(act.run and act.run.program == "git" for act in earlier):
            return [self._follow_all(earlier)]
        setup = self._setup(run)
        if setup is None:
            return [_doubted("an earlier step of git")]
        outcomes = [Progress(BRANCHES + setup.branch if setup.branch else "HEAD", setup.root)]
        for act in earlier:
            outcomes = self._after(act, outcomes, setup, run)
            if len(outcomes) > _MOST_OUTCOMES:
                return [_doubted("so many steps that may fail")]
        return outcomes

    def _follow_all(self, acts: list[Act]) -> Progress:
        progress = Progress()
        for act in acts:
            _follow_program(act, progress)
        return progress

    def _setup(self, run: Run) -> Setup | None:
        if self._sight.git_doubt(run):
            return None
        setup = self._sight.ask(GitSetup(run.cwd))
        return setup if isinstance(setup, Setup) and setup.root else None

    def _after(self, act: Act, outcomes: list[Progress], setup: Setup, later: Run) -> list[Progress]:
        if act.run is None or act.run.program != "git":
            for progress in outcomes:
                _follow_program(act, progress)
            return outcomes
        # A step that is not sure to have succeeded may have done nothing.
        untouched = [] if act.run.step.number in later.step.after else [each.copy() for each in outcomes]
        own_setup = self._setup(act.run)
        for progress in outcomes:
            self._follow_git(act.run, own_setup, progress, setup)
        return outcomes + [each for each in untouched if each not in outcomes]

    def _follow_git(self, run: Run, own_setup: Setup | None, progress: Progress, setup: Setup) -> None:
        if own_setup and own_setup.root == setup.root:
            GitStep(run, own_setup, self._sight.ask, progress).follow()
        elif own_setup is None:
            GitStep(run, setup, self._sight.ask, progress).doubt_all()
        elif _are_related(own_setup, setup):
            elsewhere = Progress()
            GitStep(run, own_setup, self._sight.ask, elsewhere).follow()
            if elsewhere.tips or elsewhere.pushed or elsewhere.file_doubt or elsewhere.ref_doubt:
                GitStep(run, setup, self._sight.ask, progress).doubt_all()
            progress.has_changed_stash |= elsewhere.has_changed_stash
            progress.has_fetched |= elsewhere.has_fetched


def _clone_folder(clone: Run) -> str:
    """The last operand is the folder, or else the address that the folder is named after."""
    last = clone.operands[-1]
    is_address = ":" in last or len(clone.operands) == 2
    return resolve(clone.cwd, basename(last).rpartition(":")[2].removesuffix(".git") if is_address else last)


def _doubted(cause: str) -> Progress:
    return Progress(file_doubt=cause, ref_doubt=cause)


def _are_related(first: Setup, second: Setup) -> bool:
    """Whether two work trees share their refs, or one lies inside the other."""
    is_nested = is_within(first.root, second.root) or is_within(second.root, first.root)
    return is_nested or first.common_folder == second.common_folder


def _may_change_repository(act: Act) -> bool:
    run = act.run
    if run is None:
        return bool(act.findings or _written_paths(act))
    if run.program == "git":
        # With no operands it is an alias, whose commands follow as acts of their own.
        return bool(run.operands) and run.operands[0] not in READ_ONLY
    return run.program not in _WRITE_ONLY_WHAT_THEY_NAME or bool(_written_paths(act))


def _is_seen_through(act: Act, parents: set[int]) -> bool:
    """Whether it is a shell, a wrapper or a script runner, all of whose work shows as acts of their own."""
    run = act.run
    if run is None or run.program == "git" or _written_paths(act):
        return False
    if run.program in _SHELLS and "-c" in run.argv:
        return True
    return run.step.number in parents and not run.program.startswith(_INTERPRETERS)


def _only_launches(act: Act, later: Run) -> bool:
    """Whether the act is a program that starts `later`. What else it does is taken to come afterwards."""
    return act.run is not None and act.run.program != "git" and act.run.step.number in later.step.parents


def _written_paths(act: Act) -> list[str]:
    """Where the act may make new work. Taking an ignore file or a `.git` away exposes the folder's files."""
    paths: list[str] = []
    for effect in act.files:
        if effect.access in (Access.OVERWRITE, Access.EDIT):
            paths.append(effect.path)
        if effect.access is not Access.READ and (found := _STEERS_GIT.search(effect.path)):
            paths.append(effect.path[: found.start()])
    return paths


def _follow_program(act: Act, progress: Progress) -> None:
    """Whether it succeeded does not matter, since a program can fail after it has written."""
    run = act.run
    name = run.program if run else "an earlier step"
    progress.written += ((path, name) for path in _written_paths(act))
    if run is None:
        if act.findings:
            progress.file_doubt = progress.ref_doubt = "text that cannot be read"
    elif run.program in _DRIVE_GIT:
        if _GH_QUERIES.isdisjoint(run.argv[1:3]):
            progress.file_doubt = progress.ref_doubt = name
    elif run.program not in _WRITE_ONLY_WHAT_THEY_NAME:
        progress.file_doubt = name
