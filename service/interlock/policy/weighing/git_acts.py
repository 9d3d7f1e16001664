"""Assessing a run of git."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec

from interlock.model.detours import Detour
from interlock.model.effects import Run
from interlock.model.facts import (
    CannotTell,
    GitSetup,
    IsFolder,
    Kind,
    Loss,
    LossQuestion,
    Paths,
    Question,
    Setup,
    Submodules,
)
from interlock.model.paths import basename, is_within
from interlock.model.text import UNKNOWN, arg
from interlock.policy.weighing.assessment import CLEARABLE_GATES, HISTORY_REWRITE, Assessment
from interlock.policy.weighing.new_repositories import NewRepository
from interlock.policy.weighing.paths import may_overlap
from interlock.policy.weighing.plan import UNKNOWN_TARGET, Plan, after
from interlock.policy.weighing.progress import Progress
from interlock.policy.weighing.sight import ASSUMED_FOLDER, Sight
from interlock.policy.weighing.subcommands import Planner
from interlock.policy.weighing.timeline import Timeline

_IN_NEW_REPOSITORY = "the command itself makes the repository, out of files or commits that are older"


@dataclass(slots=True)
class GitAct:
    position: int
    run: Run
    planner: Planner
    is_gated: bool
    timeline: Timeline
    sight: Sight

    def assess(self, detours: list[Detour]) -> Assessment:
        """What it would lose in each folder where it may run, after any outcome of the steps before it."""
        assessment = Assessment(self.sight)
        if not self.is_gated and _is_harmless(self.run, self.planner):
            return assessment
        if self._is_amend_in_rebase():
            return Assessment(self.sight, cleared_gates=frozenset({HISTORY_REWRITE}))
        unanswered = self.sight.unanswered
        run = self.timeline.filled(self.run)
        new = self.timeline.new_repositories.around(self.position, run)
        if new:
            self._assess_in_new_repository(new, run, assessment)
        plans = [] if new else self._plans(self._runs(run, assessment))
        astray = self._plans(
            [replace(run, cwd=each) for each in self._folders_after_failed_cd(detours, assessment)]
        )
        if self.sight.unanswered > unanswered:  # The plans rest on guesses until the disk has answered.
            return Assessment(self.sight, is_pending=True)
        for plan in plans:
            _carry_out(plan, assessment, self.is_gated)
        # A new repository's folder is missing only if making it fails, so what is lost then is only saved.
        elsewhere = Assessment(self.sight, stakes=assessment.stakes) if new else assessment
        for plan in astray:
            _carry_out(plan, elsewhere, self.is_gated)
        return assessment

    def _is_amend_in_rebase(self) -> bool:
        """Under `git rebase --exec`, it rewrites only commits for which the rebase itself is weighed."""
        rebases = self.timeline.launchers_of(self.run, "rebase")
        return self.run.operands[:1] == ["commit"] and any(each.cwd == self.run.cwd for each in rebases)

    def _plans(self, runs: list[Run]) -> list[Plan]:
        before = self.timeline.before
        plans = [
            Plan(run, progress, self.sight.ask) for run in runs for progress in before(self.position, run)
        ]
        for plan in plans:
            self.planner(plan)
        return plans

    def _assess_in_new_repository(self, new: NewRepository, run: Run, assessment: Assessment) -> None:
        if not self.is_gated:
            return
        assessment.cleared_gates = self.timeline.new_repositories.cleared_gates(new, self.position, run)
        if not assessment.cleared_gates:
            assessment.doubts.append(_IN_NEW_REPOSITORY)
        if not (new.was_absent and assessment.cleared_gates):
            assessment.take_precaution(new.folder)

    def _in_removed_work_tree(self, run: Run) -> Run:
        """`git worktree remove` as if run inside its target, so that the steps which ran there count."""
        match run.operands:
            case ["worktree", "remove", name] if "/" in name and UNKNOWN not in name:
                setup = self.sight.ask(GitSetup(posixpath.join(run.cwd, name)))
                if isinstance(setup, Setup) and setup.root and setup.root == setup.folder:
                    operands = [*run.operands[:2], arg(setup.root, name.span)]
                    return replace(run, cwd=setup.root, operands=operands)
        return run

    def _runs(self, run: Run, assessment: Assessment) -> list[Run]:
        """The run in each folder where git starts it, as `git submodule foreach` does in several."""
        visitors = self.timeline.visitors_of(run)
        if not visitors:
            return [self._in_removed_work_tree(run)]
        is_plain_foreach = [(each.operands[0], each.cwd) for each in visitors] == [("submodule", run.cwd)]
        found = self.sight.ask(Submodules(run.cwd)) if is_plain_foreach else None
        if not isinstance(found, Paths):
            assessment.doubts.append("it is not known in which folders git runs it")
            assessment.take_precaution(self.sight.project)
            return []
        if not found.paths:
            assessment.cleared_gates = CLEARABLE_GATES - {HISTORY_REWRITE}
        return [replace(run, cwd=path) for path in found.paths]

    def _folders_after_failed_cd(self, detours: list[Detour], assessment: Assessment) -> list[str]:
        folders = []
        for detour in detours:
            is_there = self.sight.can_look_at(detour.missing) and self.sight.ask(
                IsFolder(str(detour.missing))
            )
            if is_there is None or (isinstance(is_there, Paths) and is_there.paths):
                continue
            folder = str(detour.moved(arg(self.run.cwd, (0, 0))))
            setup = self.sight.ask(GitSetup(folder)) if self.sight.can_look_at(folder) else CannotTell("")
            if isinstance(setup, CannotTell):
                assessment.take_precaution(self.sight.project)
            elif isinstance(setup, Setup) and setup.root:
                folders.append(folder)
        return list(dict.fromkeys(folders))


def _is_harmless(run: Run, planner: Planner) -> bool:
    """Whether its words alone show that it loses nothing, as those of `git branch` do."""
    asked: list[Question] = []
    plan = Plan(run, Progress(), asked.append)
    planner(plan)
    return not (asked or plan.questions or plan.needs_precaution or plan.brings_unknown_files)


def _carry_out(plan: Plan, assessment: Assessment, is_gated: bool) -> None:
    sight = assessment.sight
    assessment.doubts += plan.doubts
    knows_its_paths = not (plan.is_widened or UNKNOWN_TARGET in plan.doubts)
    assessment.is_disguised_discard |= plan.is_disguised and knows_its_paths
    if sight.cwd_is_assumed and (plan.questions or is_gated):
        assessment.doubts.append(ASSUMED_FOLDER)
    folder = plan.progress.root or (sight.project if is_within(plan.run.cwd, sight.project) else plan.run.cwd)
    for question in plan.questions:
        if (loss := assessment.look_up(question)) is not None:
            _add_answer(plan, question, loss, assessment)

    if _may_lose_more(plan, assessment, is_gated):
        assessment.has_precaution = True
        if work := assessment.take_precaution(folder):
            assessment.doubts += _doubts_about(work, plan, folder)
    elif _undo_would_move_files(plan, assessment):
        assessment.take_precaution(folder, includes_ignored=plan.brings_unknown_files)
    elif plan.brings_unknown_files:
        assessment.save_ignored_files(folder)


def _add_answer(plan: Plan, question: LossQuestion, loss: Loss, assessment: Assessment) -> None:
    """The disk's answer holds for today, so what the earlier steps save or write is set against it."""
    progress, project = plan.progress, assessment.sight.project
    if question in plan.harmless:
        loss = Loss(stake=loss.stake)
    unsaved = (file for file in loss.files if not progress.is_saved(file, plan.spares_index))
    lost = tuple(file for file in unsaved if not progress.is_copied(file))
    assessment.add(question, msgspec.structs.replace(loss, files=lost))
    if lost and plan.is_widened:
        assessment.doubts.append(UNKNOWN_TARGET)
    for path, program in plan.written:
        if may_overlap(path, loss.root or project) or may_overlap(path, project):
            assessment.doubts.append(after(program))


def _doubts_about(work: Loss, plan: Plan, folder: str) -> Iterator[str]:
    """How earlier steps may put some of the unsaved work in the way, though it is not today."""
    left = {
        file.kind for file in work.files if not plan.progress.is_saved(file) and plan.may_discard(file.path)
    }
    if plan.wary_of and left & {*plan.wary_of, Kind.UNCOUNTED}:
        yield "an earlier step stages, unstages or moves files"
    copies = [each for each in plan.copies if any(may_overlap(path, folder) for path in each.places)]
    unsaved = (file for file in work.files if not plan.progress.is_saved(file))
    if any(is_within(file.path, path) for file in unsaved for each in copies for path in each.files.below):
        yield "an earlier step puts unsaved work in its way"
    has_unsaved_rules = any(
        basename(file.path) == ".gitignore" and file.kind is not Kind.IGNORED for file in work.files
    )
    if (
        plan.run.operands[0] == "clean"
        and plan.progress.has_reset_files
        and has_unsaved_rules
        and Kind.IGNORED in left
    ):
        yield "an earlier step may take back changes to `.gitignore`"


def _may_lose_more(plan: Plan, assessment: Assessment, is_gated: bool) -> bool:
    """Earlier steps can change what stands in the way, or what is ignored, in ways that no plan foresees."""
    if plan.needs_precaution:
        return True
    if is_gated and assessment.doubts and plan.progress.has_changed_stash:
        return True
    progress = plan.progress
    is_unforeseeable = (
        progress.has_run_git or progress.has_run_programs or bool(plan.copies or assessment.doubts)
    )
    return plan.discards_files and is_unforeseeable and (is_gated or plan.is_disguised)


def _undo_would_move_files(plan: Plan, assessment: Assessment) -> bool:
    """An undo that takes the files back with the branch must also bring back the work that was in them."""
    moved = [each for stake in assessment.stakes for each in stake.repositories if each.refs]
    has_saved_work = plan.progress.saved and plan.run.operands[0] != "commit"
    if plan.progress.previous_head or has_saved_work:
        return bool(moved)
    return any(each.moves_files for each in moved) and not plan.discards_files
