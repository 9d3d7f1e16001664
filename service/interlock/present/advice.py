"""What a stopped agent is told, in words for the model."""

from collections.abc import Sequence

from interlock.model.evaluation import Evaluation
from interlock.model.findings import Finding
from interlock.model.gates import Tier
from interlock.model.grants import GrantState, Scope
from interlock.model.prompts import SUPERSEDED, ApprovalQuestion, Prompt, PromptState

OUTGROWN = "The command now has findings that the reviewer was not shown. Run it again to ask about them."
_SUPERSEDED = "More is at stake than the reviewer was shown. Run it again to ask about that."
_MOST_FINDINGS = 5
_BY_STATE = {
    PromptState.PENDING: "Waiting for a human's approval.",
    PromptState.DECLINED: "The user declined this call. Do not retry it; offer a way that can be undone.",
    PromptState.TIMED_OUT: "Nobody answered in time, so it is not approved. Ask the user how to go on.",
    PromptState.CANCELLED: "The request for approval was withdrawn, so it is not approved.",
    PromptState.UNAVAILABLE: (
        "This needs a human's approval, and no reviewer is attached. Ask the user to answer prompt {id}"
        " in the Interlock inbox or with `interlock review`, then run exactly the same command again."
    ),
}
_BY_GRANT = {
    GrantState.LAPSED: "The approval lapsed unused. Ask again if the command is still needed.",
    GrantState.USED: "The approval was for one use, and another call has used it. Ask again to run it twice.",
    GrantState.REVOKED: "The user took the approval back. Do not run the command.",
}


def held(prompt: Prompt, now: float) -> str:
    """Where a request for approval stands."""
    assert isinstance(prompt.question, ApprovalQuestion)
    if prompt.is_usable(now):
        return f"Approved {_reach(prompt)}. Run exactly this command, in the same folder.{_comment(prompt)}"
    if prompt.grant:
        advice = _BY_GRANT[prompt.grant.state_at(now)]
    elif prompt.choice == SUPERSEDED:
        advice = _SUPERSEDED
    else:
        advice = _BY_STATE[prompt.state].format(id=prompt.id)
    return f"{_listed(prompt.question.findings)}\n{advice}{_comment(prompt)}"


def allowed(approval: Prompt | None) -> str:
    if approval is None:
        return "Allowed by a recorded departure."
    return f"Approved by the user {_reach(approval)}.{_comment(approval)}"


def passed(evaluation: Evaluation) -> str:
    """Why a call that needs nothing may run."""
    if evaluation.watched:
        return "Allowed, because its gate is in watch mode."
    if evaluation.excepted:
        return "Allowed by an exception in the policy."
    if evaluation.cleared:
        return "Allowed, because nothing would be lost."
    return "No gate applies."


def saved(snapshot_id: str) -> str:
    return f"What it changes has been saved; `interlock undo {snapshot_id}` restores it."


def _reach(approval: Prompt) -> str:
    if approval.grant is None or approval.grant.scope is Scope.ONCE:
        return "for this one use"
    return f"for this {approval.grant.scope}"


def denied(findings: Sequence[Finding]) -> str:
    listed = _listed([finding for finding in findings if finding.tier is Tier.DENY])
    return f"{listed}\nThe policy denies this, and no approval can cover it. Do not retry it."


def needs_departure(findings: Sequence[Finding]) -> str:
    gates = " and ".join(sorted({finding.gate for finding in findings}))
    return f"{_listed(findings)}\nKeep to the default, or record a departure for {gates} and run it again."


def _listed(findings: Sequence[Finding]) -> str:
    lines = list(
        dict.fromkeys(
            f"{f.gate}: {f.reason}" + (f" (safer: {f.alternative})" if f.alternative else "")
            for f in findings
        )
    )
    if len(lines) > _MOST_FINDINGS:
        lines[_MOST_FINDINGS:] = [f"…and {len(lines) - _MOST_FINDINGS} more"]
    return "\n".join(lines)


def _comment(prompt: Prompt) -> str:
    return f"\nThe user says: {prompt.comment}" if prompt.comment else ""
