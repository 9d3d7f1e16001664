"""What becomes of a call when its snapshot cannot be taken."""

from dataclasses import replace

from interlock.model.evaluation import Evaluation
from interlock.model.findings import Finding
from interlock.model.gates import Tier
from interlock.model.requests import Command, Request
from interlock.model.stakes import NO_STAKE
from interlock.policy.policy import Policy

UNSAVED_WORK = "fs.unsaved-work"
"""The gate for work that would be lost and that no snapshot could save."""

_REASON = "it destroys work that no snapshot could save, so it could not be undone"


def without_snapshot(policy: Policy, request: Request, evaluation: Evaluation, problem: str) -> Evaluation:
    """The evaluation with nothing left to save. Work that would surely be lost now raises a gate."""
    gate = policy.for_request(request).gates[UNSAVED_WORK]
    unsaved = replace(evaluation, stake=NO_STAKE)
    if gate.tier is Tier.OFF or not evaluation.stake.is_certain:
        return unsaved
    length = len(request.action.text) if isinstance(request.action, Command) else 0
    finding = Finding(gate.id, gate.tier, (0, length), _REASON, "", layer=gate.layer)
    if gate.watch:
        return replace(unsaved, watched=(*unsaved.watched, finding))
    evidence = (f"Could not take a snapshot. {problem}", *unsaved.evidence)
    return replace(unsaved, findings=(*unsaved.findings, finding), evidence=evidence)
