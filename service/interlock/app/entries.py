"""The log entries for decisions about calls and questions."""

from dataclasses import dataclass

from interlock.model.decisions import Approver, Decision, DecisionKind
from interlock.model.grants import Scope
from interlock.model.prompts import AckQuestion, ApprovalQuestion, Asker, Prompt

_NO_REASON = "the agent went to run it and gave no reason"
_NEEDING_NO_REASON = (DecisionKind.CLEARANCE, DecisionKind.EXCEPTION, DecisionKind.WATCH)
"""Such a call is never stopped, so its agent has no occasion to give one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    """What a decision is about."""

    question: ApprovalQuestion | AckQuestion
    asker: Asker
    session_id: str
    tool_call_id: str
    prompt_id: str = ""


def subject_of(prompt: Prompt) -> Subject:
    return Subject(
        question=prompt.question,
        asker=prompt.asker,
        session_id=prompt.session_id,
        tool_call_id=prompt.tool_call_id or prompt.id,
        prompt_id=prompt.id,
    )


def entries_for(
    kind: DecisionKind,
    subject: Subject,
    revision: str,
    *,
    reviewer: str = "",
    comment: str = "",
    scope: Scope = Scope.ONCE,
    answer: str = "",
) -> list[Decision]:
    """One entry for each gate of a call, or the one entry for a question."""

    def entry(chosen: str) -> Decision:
        return Decision(
            kind=kind,
            session_id=subject.session_id,
            chosen=chosen,
            approver=Approver.USER if reviewer else None,
            actor=reviewer,
            scope=scope,
            tool_call_id=subject.tool_call_id,
            comment=comment,
            subject_id=subject.prompt_id,
            policy_revision=revision,
            project=subject.asker.project,
            agent=subject.asker.agent,
            requester=subject.asker.requester,
            answer=answer,
        )

    question = subject.question
    if isinstance(question, AckQuestion):
        return [entry(question.prompt)]
    why = question.why or question.description
    if not why and kind not in _NEEDING_NO_REASON:
        why = _NO_REASON
    entries = []
    for gate in question.gates:
        findings = [finding for finding in question.findings if finding.gate == gate.id]
        of_gate = entry(question.command)
        of_gate.gate, of_gate.tier, of_gate.default = gate.id, gate.tier, gate.default
        of_gate.why = why
        of_gate.cost_if_wrong = findings[0].reason
        of_gate.cwd, of_gate.tool = question.cwd, question.tool
        of_gate.spans = tuple(finding.span for finding in findings)
        entries.append(of_gate)
    return entries
