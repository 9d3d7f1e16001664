"""Assessing a run of git."""

from collections.abc import Callable, Iterator

import msgspec

from interlock.model.effects import Run
from interlock.model.facts import Kind, Loss, Question
from interlock.model.paths import basename
from interlock.policy.weighing.assessment import Assessment
from interlock.policy.weighing.paths import may_overlap
from interlock.policy.weighing.plan import UNKNOWN_TARGET, Plan, after
from interlock.policy.weighing.progress import Progress
from interlock.policy.weighing.sight import ASSUMED_FOLDER, Sight
from interlock.policy.weighing.subcommands import Planner


def assess_git(
    run: Run, planner: Planner, outcomes: Callable[[], list[Progress]], sight: Sight, is_gated: bool
) -> Assessment:
    """What `run` would lose after any of the `outcomes` of the steps before it."""
    assessment = Assessment(sight)
    if not is_gated and _is_harmless(run, planner):
        return assessment
    unanswered = sight.unanswered
    plans = [Plan(run, progress, sight.ask) for progress in outcomes()]
    for plan in plans:
        planner(plan)
    if sight.unanswered > unanswered:  # The plans rest on guesses until the disk has answered.
        assessment.is_pending = True
        return assessment
    for plan in plans:
        _carry_out(plan, assessment, is_gated)
    return assessment


def _is_harmless(run: Run, planner: Planner) -> bool:
    """Whether its words alone show that it loses nothing, as those of `git branch` do."""
    asked: list[Question] = []
    plan = Plan(run, Progress(), asked.append)
    planner(plan)
    return not (asked or plan.questions or plan.needs_precaution)


def _carry_out(plan: Plan, assessment: Assessment, is_gated: bool) -> None:
    progress, sight = plan.progress, assessment.sight
    assessment.doubts += plan.doubts
    assessment.is_disguised_discard |= plan.is_disguised and UNKNOWN_TARGET not in plan.doubts
    if sight.cwd_is_assumed and (plan.questions or is_gated):
        assessment.doubts.append(ASSUMED_FOLDER)
    for question in plan.questions:
        if (loss := assessment.look_up(question)) is None:
            continue
        if question in plan.harmless:
            loss = Loss(stake=loss.stake)
        unsaved = tuple(file for file in loss.files if not progress.is_saved(file, plan.spares_index))
        assessment.add(question, msgspec.structs.replace(loss, files=unsaved))
        for path, program in plan.written:
            if may_overlap(path, loss.root or sight.project) or may_overlap(path, sight.project):
                assessment.doubts.append(after(program))

    folder = progress.root or sight.project
    if _may_lose_more(plan, assessment, is_gated):
        assessment.has_precaution = True
        if work := assessment.take_precaution(folder):
            assessment.doubts += _doubts_about(work, plan)
    elif _undo_would_move_files(plan, assessment):
        assessment.take_precaution(folder, includes_ignored=False)


def _doubts_about(work: Loss, plan: Plan) -> Iterator[str]:
    """How earlier steps may put some of the unsaved work in the way, though it is not today."""
    left = {file.kind for file in work.files if not plan.progress.is_saved(file)}
    if plan.wary_of and left & {*plan.wary_of, Kind.UNCOUNTED}:
        yield "an earlier step stages, unstages or moves files"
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
    is_unforeseeable = plan.progress.has_run_git or bool(assessment.doubts)
    return plan.discards_files and is_unforeseeable and (is_gated or plan.is_disguised)


def _undo_would_move_files(plan: Plan, assessment: Assessment) -> bool:
    """An undo that takes the files back with the branch must also bring back the work that was in them."""
    moved = [each for stake in assessment.stakes for each in stake.repositories if each.refs]
    has_saved_work = plan.progress.saved and plan.run.operands[0] != "commit"
    if plan.progress.previous_head or has_saved_work:
        return bool(moved)
    return any(each.moves_files for each in moved) and not plan.discards_files
