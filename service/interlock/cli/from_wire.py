"""The API's messages as the model's values, so that the terminal can show them as the inbox does."""

from enum import StrEnum
from typing import TypeVar

import click
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from interlock.model.approvers import Reviewer
from interlock.model.decisions import Approver, Decision, DecisionKind
from interlock.model.effects import ScriptLine
from interlock.model.findings import Finding
from interlock.model.gates import Gate, Tier
from interlock.model.grants import ApprovalScope, Grant, GrantState, Scope, StandingApproval
from interlock.model.prompts import (
    AckOption,
    AckQuestion,
    ApprovalQuestion,
    Asker,
    OptionKind,
    Prompt,
    PromptState,
    ScopeOffer,
)
from interlock_client.v1 import gates_pb2, prompts_pb2, review_pb2, sessions_pb2

E = TypeVar("E", bound=StrEnum)

_DECISION_TEXTS = (
    "session_id gate default chosen why cost_if_wrong actor slice tool_call_id revisit_when comment "
    "subject_id policy_revision project cwd agent requester tool answer hash"
).split()


def seconds(moment: Timestamp) -> float:
    return moment.seconds + moment.nanos / 1e9


def prompt(message: prompts_pb2.Prompt) -> Prompt:
    scope = _member(Scope, message, "scope")
    return Prompt(
        id=message.id,
        session_id=message.session_id,
        question=_approval(message.approval) if message.HasField("approval") else _ack(message.ack),
        created_at=seconds(message.created_at),
        deadline=seconds(message.deadline),
        asker=Asker(
            agent=message.agent, project=message.project, branch=message.branch, requester=message.requester
        ),
        state=_member(PromptState, message, "state") or PromptState.UNAVAILABLE,
        agent_is_waiting=message.agent_is_waiting,
        approvals=tuple(map(Reviewer, message.approved_by)),
        choice=message.choice,
        reviewer=message.reviewer,
        grant=Grant(position=0, scope=scope, granted_at=0) if scope else None,
    )


def decision(message: review_pb2.Decision) -> Decision:
    return Decision(
        position=message.position,
        recorded_at=seconds(message.recorded_at),
        kind=_required(DecisionKind, message, "kind"),
        tier=_member(Tier, message, "tier"),
        approver=_member(Approver, message, "approver"),
        scope=_member(Scope, message, "scope") or Scope.ONCE,
        spans=tuple((span.start, span.end) for span in message.spans),
        grant_state=_member(GrantState, message, "grant_state"),
        **{name: getattr(message, name) for name in _DECISION_TEXTS},
    )


def standing_approval(message: sessions_pb2.StandingApproval) -> StandingApproval:
    return StandingApproval(
        prompt_id=message.prompt_id,
        scope=_required(ApprovalScope, message, "scope"),
        covers=message.covers,
        agent=message.agent,
        session_id=message.session_id,
        project=message.project,
        requester=message.requester,
        reviewer=message.reviewer,
        granted_at=seconds(message.granted_at),
        expires_at=seconds(message.expires_at),
        uses=message.uses,
    )


def _ack(message: prompts_pb2.AckQuestion) -> AckQuestion:
    options = (
        AckOption(option.id, option.label, _member(OptionKind, option, "kind") or OptionKind.SECONDARY)
        for option in message.options
    )
    return AckQuestion(message.prompt, tuple(options))


def _approval(message: prompts_pb2.ApprovalQuestion) -> ApprovalQuestion:
    return ApprovalQuestion(
        command=message.command,
        cwd=message.cwd,
        why=message.why,
        findings=tuple(map(_finding, message.findings)),
        gates=tuple(map(_gate, message.gates)),
        evidence=tuple(message.evidence),
        description=message.description,
        tool=message.tool,
        arguments=tuple((argument.name, argument.value) for argument in message.arguments),
        diff=message.diff,
        offers=tuple(ScopeOffer(_required(ApprovalScope, o, "scope"), o.covers) for o in message.offers),
    )


def _finding(message: gates_pb2.Finding) -> Finding:
    script = message.script
    return Finding(
        gate=message.gate,
        tier=_required(Tier, message, "tier"),
        span=(message.span.start, message.span.end),
        reason=message.reason,
        alternative=message.alternative,
        script=ScriptLine(script.path, script.line, script.text) if message.HasField("script") else None,
        layer=message.layer,
    )


def _gate(message: gates_pb2.Gate) -> Gate:
    tier = _required(Tier, message, "tier")
    return Gate(
        message.id, tier, message.default, approvers=tuple(message.approvers), approvals=message.approvals
    )


def _member(kind: type[E], message: Message, field: str) -> E | None:
    """An enum's values in the API are the model's names, after the prefix that its zero value has."""
    enum = message.DESCRIPTOR.fields_by_name[field].enum_type
    assert enum is not None
    values = enum.values_by_number
    prefix = values[0].name.removesuffix("UNSPECIFIED")
    value = values.get(getattr(message, field), values[0])
    return kind.__members__.get(value.name.removeprefix(prefix))


def _required(kind: type[E], message: Message, field: str) -> E:
    member = _member(kind, message, field)
    if member is None:
        raise click.ClickException(f"the server sent a {field} that is not known here; upgrade Interlock")
    return member
