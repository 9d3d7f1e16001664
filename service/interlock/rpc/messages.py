"""The service's values as the API's messages."""

from typing import Any

from interlock.model import decisions, evaluation, gates, prompts, sessions
from interlock.model.findings import Finding
from interlock.model.visible import abridged
from interlock.present import markdown
from interlock.present.sessions import SessionView
from interlock.rpc.scalars import EnumMap, timestamp
from interlock_client.v1 import gates_pb2, policy_pb2, prompts_pb2, review_pb2, sessions_pb2

TIERS = EnumMap(gates.Tier, gates_pb2.Tier)
VERDICTS = EnumMap(evaluation.Verdict, gates_pb2.Verdict)
INTENTS = EnumMap(evaluation.GitIntent, gates_pb2.GitIntent)
STATES = EnumMap(prompts.PromptState, prompts_pb2.PromptState)
OPTION_KINDS = EnumMap(prompts.OptionKind, prompts_pb2.OptionKind)
SCOPES = EnumMap(decisions.Scope, sessions_pb2.Scope)
APPROVERS = EnumMap(decisions.Approver, sessions_pb2.Approver)
DECISION_KINDS = EnumMap(decisions.DecisionKind, review_pb2.DecisionKind)
PHASES = EnumMap(sessions.Phase, sessions_pb2.Phase)
SIZINGS = EnumMap(sessions.Sizing, sessions_pb2.Sizing)
JEV_STATUSES = EnumMap(sessions.JevStatus, sessions_pb2.JevStatus)
_LONGEST_LISTED = 1_000


def gate(value: gates.Gate) -> gates_pb2.Gate:
    return gates_pb2.Gate(id=value.id, tier=TIERS.number[value.tier], default=value.default)


def finding(value: Finding) -> gates_pb2.Finding:
    return gates_pb2.Finding(
        gate=value.gate,
        tier=TIERS.number[value.tier],
        span=gates_pb2.Span(start=value.span[0], end=value.span[1]),
        reason=value.reason,
        alternative=value.alternative,
    )


def classification(value: evaluation.Evaluation) -> policy_pb2.ClassifyCommandResponse:
    return policy_pb2.ClassifyCommandResponse(
        verdict=VERDICTS.number[value.verdict],
        intent=INTENTS.number[value.intent],
        findings=map(finding, value.findings),
    )


def prompt(value: prompts.Prompt) -> prompts_pb2.Prompt:
    question = value.question
    return prompts_pb2.Prompt(
        id=value.id,
        session_id=value.session_id,
        state=STATES.number[value.state],
        created_at=timestamp(value.created_at),
        deadline=timestamp(value.deadline),
        approval=_approval_question(question) if isinstance(question, prompts.ApprovalQuestion) else None,
        ack=_ack_question(question) if isinstance(question, prompts.AckQuestion) else None,
        choice=value.choice,
        comment=value.comment,
        reviewer=value.reviewer,
    )


def departure(entry: decisions.Decision) -> sessions_pb2.Departure:
    return sessions_pb2.Departure(id=entry.subject_id, **_shared_fields(entry))


def decision(entry: decisions.Decision) -> review_pb2.Decision:
    return review_pb2.Decision(
        position=entry.position,
        kind=DECISION_KINDS.number[entry.kind],
        actor=entry.actor,
        comment=entry.comment,
        subject_id=entry.subject_id,
        policy_revision=entry.policy_revision,
        hash=entry.hash,
        markdown=markdown.render(entry),
        **_shared_fields(entry),
    )


def session(view: SessionView) -> sessions_pb2.Session:
    value = view.session
    return sessions_pb2.Session(
        session_id=value.id,
        phase=PHASES.number[value.phase],
        sizing=SIZINGS.number[value.sizing],
        active_slice=value.active_slice,
        jev_status=JEV_STATUSES.number[value.jev_status],
        last_push_at=timestamp(value.last_push_at),
        open_departures=map(departure, view.open_departures),
        unused_approvals=map(_approval, view.unused_approvals),
        status_line=view.status_line,
        status=view.status,
        context_tail=view.context_tail,
    )


def _shared_fields(entry: decisions.Decision) -> dict[str, Any]:
    return {
        "session_id": entry.session_id,
        "gate": entry.gate,
        "tier": TIERS.number[entry.tier],
        "default": entry.default,
        "chosen": entry.chosen,
        "why": entry.why,
        "cost_if_wrong": entry.cost_if_wrong,
        "approver": APPROVERS.number[entry.approver],
        "scope": SCOPES.number[entry.scope],
        "slice": entry.slice,
        "tool_call_id": entry.tool_call_id,
        "revisit_when": entry.revisit_when,
        "recorded_at": timestamp(entry.recorded_at),
    }


def _approval(value: prompts.Prompt) -> sessions_pb2.Approval:
    assert isinstance(value.question, prompts.ApprovalQuestion)
    return sessions_pb2.Approval(
        prompt_id=value.id,
        command=abridged(value.question.command, _LONGEST_LISTED),
        cwd=value.question.cwd,
        gates=[gate.id for gate in value.question.gates],
        reviewer=value.reviewer,
        expires_at=timestamp(value.expires_at),
    )


def _approval_question(value: prompts.ApprovalQuestion) -> prompts_pb2.ApprovalQuestion:
    return prompts_pb2.ApprovalQuestion(
        command=value.command,
        cwd=value.cwd,
        why=value.why,
        findings=map(finding, value.findings),
        gates=map(gate, value.gates),
        evidence=value.evidence,
    )


def _ack_question(value: prompts.AckQuestion) -> prompts_pb2.AckQuestion:
    options = (
        prompts_pb2.AckOption(id=o.id, label=o.label, kind=OPTION_KINDS.number[o.kind]) for o in value.options
    )
    return prompts_pb2.AckQuestion(prompt=value.prompt, options=options)
