"""Finding the grants that cover an attempt, and using them."""

from dataclasses import dataclass, field

import msgspec

from interlock.app.attempts import Attempt
from interlock.app.entries import entries_for
from interlock.app.standing import holder_key
from interlock.model import approvers
from interlock.model.decisions import Decision, DecisionKind
from interlock.model.departures import covering
from interlock.model.findings import Finding
from interlock.model.gates import Tier
from interlock.model.grants import STANDING_SECONDS, Scope
from interlock.model.prompts import ApprovalQuestion, Prompt
from interlock.store import decisions, departures, grants, prompts
from interlock.store.transaction import Transaction


@dataclass(slots=True)
class Cover:
    """The grants that cover an attempt's gates."""

    approvals: list[Prompt] = field(default_factory=list)
    departures: list[Decision] = field(default_factory=list)
    lacks_approval: bool = False
    uncovered: tuple[Finding, ...] = ()


def live_prompts(tx: Transaction, attempt: Attempt) -> list[Prompt]:
    """The open prompts and usable approvals for the same action, folder and project."""
    if not attempt.gates(Tier.HARD):
        return []
    live = prompts.live_for_command(tx.connection, attempt.session_id, attempt.command_digest, tx.now)
    return [prompt for prompt in live if attempt.is_in_project_of(prompt)]


def find_cover(tx: Transaction, attempt: Attempt, live: list[Prompt]) -> Cover:
    cover = Cover()
    if attempt.gates(Tier.HARD):
        cover.approvals = covering_approvals(tx, attempt, live)
        cover.lacks_approval = not cover.approvals
    # An approval of this very call also covers the soft findings that its reviewer was shown.
    is_approved_whole = any(map(_is_for_one_use, cover.approvals))
    for gate in attempt.gates(Tier.SOFT):
        if departure := covering(departures.open_in(tx.connection, attempt.session_id, gate)):
            cover.departures.append(departure)
        elif not is_approved_whole:
            cover.uncovered += tuple(finding for finding in attempt.question.findings if finding.gate == gate)
    return cover


def covering_approvals(tx: Transaction, attempt: Attempt, live: list[Prompt]) -> list[Prompt]:
    """An approval of this very call or, failing that, standing approvals that together cover its acts."""
    for prompt in filter(_is_for_one_use, live):
        if attempt.is_shown_by(prompt) and attempt.has_enough_approvals_in(prompt):
            return [prompt]
    binding = attempt.call.binding
    if not binding.acts:
        return []
    holders = [
        holder_key(scope, attempt.session_id, attempt.agent.name, binding.root) for scope in STANDING_SECONDS
    ]
    uncovered, chosen = set(binding.acts), []
    for prompt in prompts.standing_for(tx.connection, holders, tx.now):
        assert prompt.binding
        if uncovered & prompt.binding.acts and _still_has_say(attempt, prompt):
            uncovered -= prompt.binding.acts
            chosen.append(prompt)
    return [] if uncovered else chosen


def _is_for_one_use(prompt: Prompt) -> bool:
    return prompt.grant is not None and prompt.grant.scope is Scope.ONCE


def _still_has_say(attempt: Attempt, standing: Prompt) -> bool:
    """Whether the reviewer who granted a standing approval could grant it under today's policy."""
    assert isinstance(standing.question, ApprovalQuestion)
    granted = {gate.id for gate in standing.question.gates}
    gates = [gate for gate in attempt.question.gates if gate.id in granted]
    return not approvers.lacking_approvals(gates, attempt.agent.owner, standing.approvals)


def use_cover(tx: Transaction, attempt: Attempt, cover: Cover) -> Prompt | None:
    """Spend the grants, and return the first approval among them."""
    departures.use(tx, cover.departures)
    used = []
    for approval in cover.approvals:
        assert approval.grant
        used.append(msgspec.structs.replace(approval, grant=grants.use(tx, approval.grant)))
        if approval.grant.scope is not Scope.ONCE:
            _log_standing_use(tx, attempt, approval, approval.grant.scope)
    return used[0] if used else None


def _log_standing_use(tx: Transaction, attempt: Attempt, approval: Prompt, scope: Scope) -> None:
    assert isinstance(approval.question, ApprovalQuestion)
    granted = {gate.id for gate in approval.question.gates if gate.tier is Tier.HARD}
    gates = tuple(gate for gate in attempt.question.gates if gate.id in granted)
    subject = attempt.subject(msgspec.structs.replace(attempt.question, gates=gates), approval.id)
    kind, revision = DecisionKind.STANDING_USE, attempt.policy.revision
    decisions.append(tx, entries_for(kind, subject, revision, reviewer=approval.reviewer, scope=scope))
