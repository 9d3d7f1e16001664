"""From an evaluation to the masked form in which a call is stored, shown and logged."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from interlock.model import fields
from interlock.model.decisions import DecisionKind, base_gate
from interlock.model.evaluation import Evaluation, Verdict
from interlock.model.findings import Finding
from interlock.model.gates import Gate, Tier
from interlock.model.grants import ApprovalScope
from interlock.model.prompts import MAX_FINDINGS, ApprovalQuestion, Asker, Binding, ScopeOffer
from interlock.model.requests import Request, ToolCall
from interlock.model.visible import visible
from interlock.policy.policy import Policy
from interlock.present.masking import mask, masked_call
from interlock.present.questions import question_about

_KEY_LENGTH = 24
_MOST_STANDING_ACTS = 10
"""A reviewer must be able to read all that a standing approval would cover."""


@dataclass(frozen=True, slots=True)
class CallDescription:
    """All that is kept of a call. It holds no unmasked text."""

    question: ApprovalQuestion
    """What stops the call. It has no findings if nothing does."""
    passes: dict[DecisionKind, ApprovalQuestion]
    """The findings that pass, by the kind of entry that logs them."""
    asker: Asker
    binding: Binding


def describe(
    policy: Policy, request: Request, evaluation: Evaluation, *, why: str, owner: str, had_disk: bool
) -> CallDescription:
    """`owner` is the person whom the agent's token belongs to."""
    if evaluation.verdict is Verdict.DENY:
        # No reviewer will read it, so a call with too many findings to review is still denied.
        denied = tuple(finding for finding in evaluation.findings if finding.tier is Tier.DENY)
        evaluation = replace(evaluation, findings=denied[:MAX_FINDINGS])
    asker = Asker(
        agent=mask(request.agent),
        project=mask(request.project or request.cwd),
        branch=fields.storable(evaluation.branch),
        requester=request.requester,
        owner=owner,
        groups=request.groups,
    )
    binding = Binding(
        root=_key((request.project or request.cwd).rstrip("/")),
        names_project=bool(request.project),
        exposure=frozenset(map(_key, evaluation.exposure)) if had_disk else None,
        acts=_standing_acts(policy, request, evaluation),
    )
    passing = {
        DecisionKind.CLEARANCE: evaluation.cleared,
        DecisionKind.EXCEPTION: evaluation.excepted,
        DecisionKind.WATCH: evaluation.watched,
    }
    passes = {kind: _outline(policy, request, evaluation, found) for kind, found in passing.items() if found}
    if not evaluation.findings:
        outline = next(iter(passes.values()), None) or _outline(policy, request, evaluation, ())
        return CallDescription(
            msgspec.structs.replace(outline, findings=(), gates=()), passes, asker, binding
        )
    question = _storable(question_about(request, evaluation, why, policy.gates))
    if binding.acts:
        question = msgspec.structs.replace(question, offers=_offers(question, asker))
    return CallDescription(question, passes, asker, binding)


def allows_standing(gate: Gate) -> bool:
    return gate.standing and gate.approvals == 1


def _outline(
    policy: Policy, request: Request, evaluation: Evaluation, findings: tuple[Finding, ...]
) -> ApprovalQuestion:
    """As much of a question as a log entry needs."""
    call = masked_call(request, evaluation)
    gate_ids = dict.fromkeys(finding.gate for finding in findings)
    firsts = [next(finding for finding in findings if finding.gate == gate_id) for gate_id in gate_ids]
    outline = ApprovalQuestion(
        command=call.text,
        cwd=mask(request.cwd),
        why="",
        findings=tuple(map(call.finding, firsts)),
        gates=tuple(replace(policy.gates[base_gate(gate_id)], id=gate_id) for gate_id in gate_ids),
        description=call.mask(request.description),
        tool=request.action.tool if isinstance(request.action, ToolCall) else "",
    )
    return _storable(outline)


def _standing_acts(policy: Policy, request: Request, evaluation: Evaluation) -> frozenset[str]:
    """A key for each act that needs a human, or none at all if any of them may not stand."""
    hard = [finding for finding in evaluation.findings if finding.tier is Tier.HARD]
    has_known_place = (request.project or request.cwd) and not request.cwd_is_assumed
    may_stand = all(
        finding.act and allows_standing(policy.gates[base_gate(finding.gate)]) for finding in hard
    )
    is_readable = len({finding.act for finding in hard}) <= _MOST_STANDING_ACTS
    if not (has_known_place and may_stand and is_readable):
        return frozenset()
    return frozenset(_key(f"{finding.gate} {finding.act}") for finding in hard)


def _offers(question: ApprovalQuestion, asker: Asker) -> tuple[ScopeOffer, ...]:
    acts = dict.fromkeys(f"`{finding.act}`" for finding in question.findings if finding.tier is Tier.HARD)
    listed = " and ".join(acts)
    place = "" if asker.project in listed else f" in {asker.project}"
    what = visible(f"{listed}{place}, any number of times")
    return (
        ScopeOffer(ApprovalScope.SESSION, f"{what}, by this session, for 12 hours"),
        ScopeOffer(
            ApprovalScope.PROJECT, f"{what}, by any session of {visible(asker.requester)}, for 30 days"
        ),
    )


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:_KEY_LENGTH]


def _storable(question: ApprovalQuestion) -> ApprovalQuestion:
    """A tool's arguments and a file's name may hold characters that no database accepts."""
    return msgspec.convert(_storable_value(msgspec.to_builtins(question)), ApprovalQuestion)


def _storable_value(value: Any) -> Any:
    if isinstance(value, str):
        return fields.storable(value)
    if isinstance(value, dict):
        return {name: _storable_value(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable_value(item) for item in value]
    return value
