"""Assessing a run of git."""

from collections.abc import Callable

import msgspec

from interlock.model.effects import Run
from interlock.model.facts import Kind, Loss
from interlock.policy.weighing.assessment import Assessment
from interlock.policy.weighing.plan import Plan
from interlock.policy.weighing.progress import Progress
from interlock.policy.weighing.sight import ASSUMED_FOLDER, Sight
from interlock.policy.weighing.subcommands import Planner


def assess_git(
    run: Run, planner: Planner, outcomes: Callable[[], list[Progress]], sight: Sight, is_gated: bool
) -> Assessment:
    """What `run` would lose after any of the `outcomes` of the steps before it."""
    assessment = Assessment(sight)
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


def _carry_out(plan: Plan, assessment: Assessment, is_gated: bool) -> None:
    progress, sight = plan.progress, assessment.sight
    assessment.doubts += plan.doubts
    assessment.is_disguised_discard |= plan.is_disguised
    if sight.cwd_is_assumed and (plan.questions or is_gated):
        assessment.doubts.append(ASSUMED_FOLDER)
    for question in plan.questions:
        if (loss := assessment.look_up(question)) is None:
            continue
        if question in plan.harmless:
            loss = Loss(stake=loss.stake)
        unsaved = tuple(file for file in loss.files if not progress.is_saved(file))
        assessment.add(question, msgspec.structs.replace(loss, files=unsaved))

    # Earlier steps can change what stands in the way, or what is ignored, in ways that no plan foresees.
    is_unforeseeable = plan.discards_files and (progress.has_run_git or bool(assessment.doubts))
    is_unsure = is_gated and bool(assessment.doubts) and progress.has_changed_stash
    if plan.needs_precaution or is_unsure or (is_unforeseeable and (is_gated or plan.is_disguised)):
        work = assessment.take_precaution(progress.root or sight.project)
        exposed = {*plan.wary_of, Kind.UNCOUNTED} if plan.wary_of else set()
        if work and any(file.kind in exposed and not progress.is_saved(file) for file in work.files):
            assessment.doubts.append("an earlier step stages, unstages or moves files")
