"""The ways in which a command's earlier steps may have left a repository."""

from bisect import bisect_left
from functools import cached_property

from interlock.model.effects import Run
from interlock.model.facts import GitSetup, Setup
from interlock.model.paths import is_within
from interlock.policy.examination import Act
from interlock.policy.weighing.following import follow
from interlock.policy.weighing.git_step import GitStep
from interlock.policy.weighing.new_repositories import NewRepositories
from interlock.policy.weighing.operands import ref_changes
from interlock.policy.weighing.program_steps import follow_program, is_seen_through, may_change_files
from interlock.policy.weighing.progress import UNKNOWN_TIP, Progress
from interlock.policy.weighing.sight import Sight
from interlock.policy.weighing.substitutions import Substitutions, uses_listing
from interlock.readers.programs.git.listings import is_listing
from interlock.readers.programs.git.options import READ_ONLY
from interlock.readers.programs.git.pushes import BRANCHES

_MOST_OUTCOMES = 16
"""Each step that may or may not have succeeded doubles them."""
_MOST_STEPS = 100
_MOST_REDIRECTS = 8
_MAKE_REPOSITORIES = ("init", "clone")


class Timeline:
    def __init__(self, acts: list[Act], sight: Sight) -> None:
        self._sight = sight
        self._acts = acts
        self.new_repositories = NewRepositories(acts, sight)

    def filled(self, run: Run) -> Run:
        """The run of git, with what is known of each listing in its words put in its place."""
        return self._substitutions.filled(run) if uses_listing(run) else run

    @cached_property
    def _substitutions(self) -> Substitutions:
        """It refers back to this timeline, and only the garbage collector frees such a pair."""
        return Substitutions(self._acts, self._sight, self.before)

    @cached_property
    def _steps(self) -> list[int]:
        """The positions of the acts that may change a repository."""
        parents = {number for act in self._acts if act.run for number in act.run.step.parents}
        return [at for at, act in enumerate(self._acts) if _may_change_repository(act, parents)]

    @cached_property
    def _git_runs(self) -> dict[int, Run]:
        """The runs of git, by the numbers of their steps."""
        return {run.step.number: run for run in map(_git_run, self._acts) if run and run.operands}

    def launchers_of(self, run: Run, *verbs: str) -> list[Run]:
        """The runs of these subcommands that have started `run`, directly or not."""
        parents = (self._git_runs.get(number) for number in run.step.parents)
        return [parent for parent in parents if parent and parent.operands[0] in verbs]

    def visitors_of(self, run: Run) -> list[Run]:
        """The runs of git that start `run` in other folders than the one that the command shows."""
        return self.launchers_of(run, "submodule", "for-each-repo")

    def _earlier(self, position: int, run: Run) -> list[int]:
        """The steps before `run`. Of very many, only the latest are given, and still too many to follow."""
        count = bisect_left(self._steps, position)
        if count > _MOST_STEPS:
            return self._steps[count - _MOST_STEPS - 1 : count]
        return [at for at in self._steps[:count] if not _only_launches(self._acts[at], run)]

    def before(self, position: int, run: Run) -> list[Progress]:
        """Each way in which things may stand when `run`, the act at `position`, starts."""
        earlier = self._earlier(position, run)
        if len(earlier) > _MOST_STEPS:
            return [_doubted("so many steps")]
        if not any(_git_run(self._acts[at]) for at in earlier):
            progress = Progress()
            for at in earlier:
                self._follow_program(at, progress)
            return [progress]
        setup = self._setup(run)
        if setup is None:
            return [_doubted("an earlier step of git")]
        outcomes = [Progress(_head_of(setup), setup.root)]
        for at in earlier:
            outcomes = self._after(at, outcomes, setup, run)
            if len(outcomes) > _MOST_OUTCOMES:
                return [_doubted("so many steps that may fail")]
        return outcomes

    def _follow_program(self, position: int, progress: Progress) -> None:
        act = self._acts[position]
        writer = act.run
        if writer and writer.program == ">":  # A redirect comes just before the command that it belongs to.
            following = (each.run for each in self._acts[position + 1 : position + 1 + _MOST_REDIRECTS])
            writer = next((run for run in following if run and run.program not in ("<", ">")), None)
        follow_program(act, writer, progress, self._sight.project)

    def _setup(self, run: Run) -> Setup | None:
        if self._sight.git_doubt(run):
            return None
        setup = self._sight.ask(GitSetup(run.cwd))
        return setup if isinstance(setup, Setup) and setup.root else None

    def _after(self, position: int, outcomes: list[Progress], setup: Setup, later: Run) -> list[Progress]:
        run = _git_run(self._acts[position])
        if run is None:
            for progress in outcomes:
                self._follow_program(position, progress)
            return outcomes
        new = self.new_repositories.around(position, run)
        if new and new.keeps_to_itself(run):
            return outcomes
        # A step that is not sure to have succeeded may have done nothing.
        untouched = [] if run.step.number in later.step.after else [each.copy() for each in outcomes]
        run, own_setup = self.filled(run), self._setup(run)
        for progress in outcomes:
            self._follow_git(run, own_setup, progress, setup)
        return outcomes + [each for each in untouched if each not in outcomes]

    def _follow_git(self, run: Run, own_setup: Setup | None, progress: Progress, setup: Setup) -> None:
        if own_setup and own_setup.root == setup.root and not self.visitors_of(run):
            follow(GitStep(run, own_setup, self._sight.ask, progress))
        elif own_setup is None:
            GitStep(run, setup, self._sight.ask, progress).doubt_all()
        elif own_setup.common_folder == setup.common_folder and not self.visitors_of(run):
            self._follow_in_other_work_tree(run, own_setup, progress)
        elif is_within(own_setup.root, setup.root) or is_within(setup.root, own_setup.root):
            self._follow_in_nested_repository(run, own_setup, progress, setup)

    def _follow_in_nested_repository(
        self, run: Run, own_setup: Setup, progress: Progress, setup: Setup
    ) -> None:
        """One of the two lies inside the other, as a submodule does. They share files, and no refs."""
        there = Progress()
        follow(GitStep(run, own_setup, self._sight.ask, there))
        has_changed_refs = there.tips or there.pushed
        has_shifted = there.previous_head or there.added or there.reshuffled
        if self.visitors_of(run):  # It may have run in this very one.
            matters = bool(has_changed_refs or has_shifted)
        else:
            matters = bool(has_changed_refs) and is_within(own_setup.root, setup.root)
        if matters or there.file_doubt or there.ref_doubt:
            GitStep(run, setup, self._sight.ask, progress).doubt_all()
        progress.has_changed_stash |= there.has_changed_stash
        progress.has_fetched |= there.has_fetched

    def _follow_in_other_work_tree(self, run: Run, setup: Setup, progress: Progress) -> None:
        """It has files and a HEAD of its own, and shares the refs."""
        head = progress.other_heads.get(setup.root) or _head_of(setup)
        # Its own HEAD must not be taken for this work tree's, so its branch is named, moved or not.
        own_tip = {head: UNKNOWN_TIP if head == "HEAD" else progress.tip(head)}
        tips = {ref: tip for ref, tip in progress.tips.items() if ref != "HEAD"} | own_tip
        there = Progress(head, setup.root, tips=dict(tips), pushed=progress.pushed)
        follow(GitStep(run, setup, self._sight.ask, there))
        progress.other_heads[setup.root] = there.head
        progress.tips |= {
            ref: tip for ref, tip in there.tips.items() if ref != "HEAD" and (ref, tip) not in tips.items()
        }
        progress.rebased |= there.rebased
        progress.ref_doubt = progress.ref_doubt or there.ref_doubt
        progress.has_changed_stash |= there.has_changed_stash
        progress.has_fetched |= there.has_fetched


def _head_of(setup: Setup) -> str:
    return BRANCHES + setup.branch if setup.branch else "HEAD"


def _doubted(cause: str) -> Progress:
    return Progress(file_doubt=cause, ref_doubt=cause)


def _git_run(act: Act) -> Run | None:
    return act.run if act.run and act.run.program == "git" else None


def _may_change_repository(act: Act, parents: set[int]) -> bool:
    run = _git_run(act)
    if run is None:
        return may_change_files(act) and not is_seen_through(act, parents)
    # With no operands it is an alias, whose commands follow as acts of their own.
    if not run.operands or run.operands[0] in READ_ONLY or run.operands[0] in _MAKE_REPOSITORIES:
        return False
    is_query = run.operands[0] in ("branch", "tag") and not ref_changes(run, Progress())
    return not (is_query or (run.operands[0] == "symbolic-ref" and is_listing(run.argv[1:])))


def _only_launches(act: Act, later: Run) -> bool:
    """Whether the act is a program that starts `later`. What else it does is taken to come afterwards."""
    return act.run is not None and act.run.program != "git" and act.run.step.number in later.step.parents
