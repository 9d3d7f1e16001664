"""Deciding an evaluated call: save what it would lose, and spend what covers it or find who must be asked."""

import asyncio
import logging
from dataclasses import replace
from functools import partial

import msgspec

from interlock.app import spending
from interlock.app.attempts import Attempt
from interlock.app.authorization import UNGATED, Authorization, AuthorizationRequest
from interlock.app.context import Context
from interlock.app.credentials import Principal
from interlock.app.declarations import is_declared
from interlock.app.describing import describe
from interlock.app.disk import SaveError
from interlock.app.evaluator import Evaluated
from interlock.app.requests import action_digest, command_digest
from interlock.app.snapshots import take_snapshot
from interlock.app.spending import Outcome, Progress
from interlock.model.errors import InterlockError, Reason
from interlock.model.evaluation import Evaluation, Verdict
from interlock.model.prompts import PromptState, checked_timeout
from interlock.model.saved_work import SnapshotRecord
from interlock.policy.unsaved import without_snapshot
from interlock.present import advice
from interlock.store.transaction import clock

_RECORD_SECONDS = 2
"""How long a call that needs no grant waits for the database."""

log = logging.getLogger(__name__)


async def decide(
    context: Context, agent: Principal, asked: AuthorizationRequest, evaluated: Evaluated, progress: Progress
) -> Authorization:
    evaluation = evaluated.evaluation
    if not (_has_entries(evaluation) or evaluated.has_stake):
        return UNGATED
    attempt = await make_attempt(context, agent, asked, evaluated)
    try:
        if evaluation.verdict is Verdict.ALLOW:
            return await _let_pass(context, asked, evaluated, attempt)
        attempt = await _identified(context, asked, attempt)
        if evaluation.verdict is Verdict.DENY:
            await context.store.write(spending.record_denial, attempt)
            return Authorization(evaluation, reason=advice.denied(attempt.question.findings))
        return await _spend(context, evaluated, attempt, progress)
    except SaveError as error:
        unsaved = without_snapshot(evaluated.policy, evaluated.request, evaluation, str(error))
        return await decide(context, agent, asked, replace(evaluated, evaluation=unsaved), progress)


async def make_attempt(
    context: Context, agent: Principal, asked: AuthorizationRequest, evaluated: Evaluated, why: str = ""
) -> Attempt:
    request, evaluation, policy = evaluated.request, evaluated.evaluation, evaluated.policy
    had_disk = evaluated.disk is not None
    job = partial(describe, policy, request, evaluation, why=why, owner=agent.owner, had_disk=had_disk)
    call = await context.pool.run(job) if evaluated.is_slow_to_describe else job()
    has_declared_gate = any(map(is_declared, evaluation.findings))
    return Attempt(
        agent=agent,
        policy=policy,
        session_id=asked.session_id,
        call_id=asked.call_id,
        # A large file's text is not hashed just so that the file can be saved.
        command_digest=command_digest(request) if _has_entries(evaluation) else "",
        declared_action=action_digest(request.action) if has_declared_gate else "",
        call=call,
        timeout=checked_timeout(asked.timeout, policy.timeouts.prompt_seconds),
        wait_for_reviewer=asked.wait_for_reviewer,
    )


def authorization_for(evaluation: Evaluation, outcome: Outcome) -> Authorization:
    prompt = outcome.prompt
    if outcome.allowed:
        return Authorization(evaluation, True, advice.allowed(prompt), prompt)
    if prompt is None:
        return Authorization(evaluation, reason=advice.needs_departure(outcome.uncovered))
    if outcome.is_outgrown:
        return Authorization(evaluation, reason=advice.OUTGROWN, prompt=prompt)
    if not outcome.agent_waits:
        prompt = msgspec.structs.replace(prompt, state=PromptState.UNAVAILABLE)
    return Authorization(evaluation, reason=advice.held(prompt, clock()), prompt=prompt)


async def _spend(
    context: Context, evaluated: Evaluated, attempt: Attempt, progress: Progress
) -> Authorization:
    """The snapshot is taken once the call proves to be covered, and before anything is spent."""
    write = context.store.write
    snapshot = None
    outcome = await write(spending.spend, attempt, replace(progress, needs_snapshot=evaluated.has_stake))
    if outcome.needs_snapshot:
        snapshot = await take_snapshot(context, evaluated, attempt)
        outcome = await write(spending.spend, attempt, replace(progress, snapshot=snapshot))
    return _with_snapshot(authorization_for(evaluated.evaluation, outcome), snapshot)


async def _let_pass(
    context: Context, asked: AuthorizationRequest, evaluated: Evaluated, attempt: Attempt
) -> Authorization:
    """Save and record a call that needs no grant.

    A gated act that the disk has cleared passes only once that is logged. What the policy itself lets
    through still passes while the database is down, as an ordinary call does.
    """
    evaluation = evaluated.evaluation
    snapshot = await take_snapshot(context, evaluated, attempt) if evaluated.has_stake else None
    recorded = _record_pass(context, asked, attempt, snapshot)
    if evaluation.cleared:
        await recorded
    else:
        try:
            await asyncio.wait_for(recorded, _RECORD_SECONDS)
        except (InterlockError, TimeoutError) as error:
            if isinstance(error, InterlockError) and error.reason is not Reason.STORE_UNAVAILABLE:
                raise
            log.warning(
                "call passed without a record", extra={"session": attempt.session_id, "call": attempt.label}
            )
    return _with_snapshot(Authorization(evaluation, True, advice.passed(evaluation)), snapshot)


async def _record_pass(
    context: Context, asked: AuthorizationRequest, attempt: Attempt, snapshot: SnapshotRecord | None
) -> None:
    if attempt.call.passes:
        attempt = await _identified(context, asked, attempt)
    await context.store.write(spending.record_pass, attempt, snapshot)


async def _identified(context: Context, asked: AuthorizationRequest, attempt: Attempt) -> Attempt:
    """The attempt under the id that every delivery of its call shares."""
    if asked.delivery is None:
        return attempt
    return replace(attempt, call_id=await context.store.write(spending.identify, attempt, asked.delivery))


def _has_entries(evaluation: Evaluation) -> bool:
    """Whether anything about the call would go in the log."""
    return bool(evaluation.findings or evaluation.cleared or evaluation.excepted or evaluation.watched)


def _with_snapshot(authorization: Authorization, snapshot: SnapshotRecord | None) -> Authorization:
    if snapshot is None or not authorization.allowed:
        return authorization
    reason = f"{authorization.reason}\n{advice.saved(snapshot.id)}"
    return replace(authorization, reason=reason, snapshot_id=snapshot.id)
