"""The service's values as the API's messages."""

from typing import Any

from interlock.model import decisions, evaluation, gates, grants, prompts, requests, sessions
from interlock.model.fields import storable
from interlock.model.findings import Finding
from interlock.model.saved_work import SnapshotRecord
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
DIALECTS = EnumMap(requests.Dialect, gates_pb2.Dialect)
SCOPES = EnumMap(grants.Scope, sessions_pb2.Scope)
APPROVAL_SCOPES = EnumMap(grants.ApprovalScope, prompts_pb2.ApprovalScope)
GRANT_STATES = EnumMap(grants.GrantState, review_pb2.GrantState)
APPROVERS = EnumMap(decisions.Approver, sessions_pb2.Approver)
DECISION_KINDS = EnumMap(decisions.DecisionKind, review_pb2.DecisionKind)
PHASES = EnumMap(sessions.Phase, sessions_pb2.Phase)
SIZINGS = EnumMap(sessions.Sizing, sessions_pb2.Sizing)
JEV_STATUSES = EnumMap(sessions.JevStatus, sessions_pb2.JevStatus)
_LONGEST_LISTED = 1_000


def gate(value: gates.Gate) -> gates_pb2.Gate:
    return gates_pb2.Gate(
        id=value.id,
        tier=TIERS.number[value.tier],
        default=value.default,
        approvers=value.approvers,
        approvals=value.approvals,
        standing=value.standing,
        self_approval=value.self_approval,
        watch=value.watch,
    )


def finding(value: Finding) -> gates_pb2.Finding:
    script = None
    if line := value.script:
        script = gates_pb2.ScriptLine(path=storable(line.path), line=line.line, text=storable(line.text))
    return gates_pb2.Finding(
        gate=value.gate,
        tier=TIERS.number[value.tier],
        span=gates_pb2.Span(start=value.span[0], end=value.span[1]),
        reason=storable(value.reason),
        alternative=value.alternative,
        script=script,
        layer=value.layer,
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
        agent=value.asker.agent,
        project=value.asker.project,
        branch=value.asker.branch,
        requester=value.asker.requester,
        owner=value.asker.owner,
        agent_is_waiting=value.agent_is_waiting,
        approved_by=value.approved_by,
        approvals_needed=value.approvals_needed,
        scope=APPROVAL_SCOPES.number[grants.ApprovalScope(value.grant.scope) if value.grant else None],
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
        project=entry.project,
        cwd=entry.cwd,
        agent=entry.agent,
        requester=entry.requester,
        tool=entry.tool,
        answer=entry.answer,
        spans=[gates_pb2.Span(start=start, end=end) for start, end in entry.spans],
        grant_state=GRANT_STATES.number[entry.grant_state],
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
        agent=value.agent,
        project=value.project,
        requester=value.owner,
        last_active_at=timestamp(value.last_active_at or None),
    )


def standing_approval(value: grants.StandingApproval) -> sessions_pb2.StandingApproval:
    return sessions_pb2.StandingApproval(
        prompt_id=value.prompt_id,
        scope=APPROVAL_SCOPES.number[value.scope],
        covers=value.covers,
        session_id=value.session_id,
        project=value.project,
        requester=value.requester,
        reviewer=value.reviewer,
        granted_at=timestamp(value.granted_at),
        expires_at=timestamp(value.expires_at),
        uses=value.uses,
        agent=value.agent,
    )


def snapshot(value: SnapshotRecord) -> review_pb2.Snapshot:
    return review_pb2.Snapshot(
        id=value.id,
        taken_at=timestamp(value.taken_at),
        session_id=value.session_id,
        project=value.project,
        agent=value.agent,
        requester=value.requester,
        call=value.call,
        held_by_server=value.held_by_server,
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
        description=value.description,
        tool=value.tool,
        arguments=[prompts_pb2.ToolArgument(name=name, value=text) for name, text in value.arguments],
        diff=value.diff,
        offers=[
            prompts_pb2.ScopeOffer(scope=APPROVAL_SCOPES.number[offer.scope], covers=offer.covers)
            for offer in value.offers
        ],
    )


def _ack_question(value: prompts.AckQuestion) -> prompts_pb2.AckQuestion:
    options = (
        prompts_pb2.AckOption(id=o.id, label=o.label, kind=OPTION_KINDS.number[o.kind]) for o in value.options
    )
    return prompts_pb2.AckQuestion(prompt=value.prompt, options=options)
