"""Prompts: one mechanism for approvals and acks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum

import msgspec

from interlock.policy import fields
from interlock.policy.decisions import Approver, Decision, DecisionKind, base_gate
from interlock.policy.errors import InterlockError, Reason
from interlock.policy.gates import Gate
from interlock.policy.masking import mask, mask_command
from interlock.policy.verdicts import Finding
from interlock.policy.visible import visible

APPROVE, DECLINE, TIMEOUT = "approve", "decline", "timeout"
MAX_OPTIONS = 4
MAX_FINDINGS = 1_000
MAX_TIMEOUT = 30 * 86_400
_BLANKS = " \t\r\n"


class PromptState(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DECLINED = "declined"
    ANSWERED = "answered"
    TIMED_OUT = "timed_out"
    CANCELLED = "cancelled"
    UNAVAILABLE = "unavailable"
    """Ends a stream when no reviewer can be reached. It is never stored."""


class Grant(StrEnum):
    """What has become of an approval."""

    UNUSED = "unused"
    USED = "used"
    REVOKED = "revoked"


class OptionKind(StrEnum):
    PRIMARY = "primary"
    SECONDARY = "secondary"
    CANCEL = "cancel"


class AckOption(msgspec.Struct, frozen=True):
    id: str
    label: str
    kind: OptionKind = OptionKind.SECONDARY


class AckQuestion(msgspec.Struct, frozen=True, tag="ack"):
    prompt: str
    options: tuple[AckOption, ...]


class ApprovalQuestion(msgspec.Struct, frozen=True, tag="approval"):
    """What the reviewer is shown, masked. The findings' spans point into `command`."""

    command: str
    cwd: str
    why: str
    findings: tuple[Finding, ...]
    gates: tuple[Gate, ...]
    evidence: tuple[str, ...] = ()

    def covers(self, other: "ApprovalQuestion") -> bool:
        """Whether this shows every finding of another question about the same command."""
        shown = {(finding.gate, finding.reason) for finding in self.findings}
        return all((finding.gate, finding.reason) in shown for finding in other.findings)


class Prompt(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    session_id: str
    question: ApprovalQuestion | AckQuestion
    created_at: float
    deadline: float
    state: PromptState = PromptState.PENDING
    version: int = 0
    """Rises across all prompts, in the order of commits, whenever one appears, gains a reason or ends."""
    command_digest: str = ""
    tool_call_id: str = ""
    ended_at: float | None = None
    choice: str = ""
    comment: str = ""
    reviewer: str = ""
    grant: Grant | None = None
    expires_at: float | None = None
    """When an unused approval lapses."""
    markdown: str = ""
    """The log's entries for the approval."""

    def is_usable(self, now: float) -> bool:
        return self.grant is Grant.UNUSED and now < (self.expires_at or 0)

    def is_open(self, now: float) -> bool:
        return self.state is PromptState.PENDING and now < self.deadline


def command_digest(command: str, cwd: str) -> str:
    """What an approval is bound to: the original text, never the masked one."""
    return fields.digest(command.strip(_BLANKS), cwd)


def checked_timeout(seconds: float | None, default: float) -> float:
    if seconds and not 0 < seconds <= MAX_TIMEOUT:
        raise fields.invalid("`timeout` must be from 0 to 30 days; 0 or unset means the default")
    return seconds or default


def ack_question(prompt: str, options: Sequence[AckOption]) -> AckQuestion:
    fields.required("prompt", prompt)
    if not 1 <= len(options) <= MAX_OPTIONS:
        raise fields.invalid(f"`options` has {len(options)} entries; give 1 to {MAX_OPTIONS}")
    for part in ("id", "label"):
        values = [fields.required(f"options.{part}", getattr(o, part), fields.MAX_NAME) for o in options]
        if len(set(values)) < len(values):
            raise fields.invalid(f"two options have the same `{part}`; give each its own")
    labels = [mask(option.label) for option in options]
    if len(set(labels)) < len(labels):
        labels = [f"{label} ({option.id})" for label, option in zip(labels, options, strict=True)]
    shown = (AckOption(option.id, label, option.kind) for label, option in zip(labels, options, strict=True))
    return AckQuestion(mask(prompt), tuple(shown))


def approval_question(
    command: str,
    cwd: str,
    why: str,
    findings: Sequence[Finding],
    gates: Mapping[str, Gate],
) -> ApprovalQuestion:
    """Trim and mask a command, keeping its findings under the right words."""
    if len(findings) > MAX_FINDINGS:
        raise fields.invalid(f"`command` has over {MAX_FINDINGS:,} findings, too many to review; split it up")
    lead = len(command) - len(command.lstrip(_BLANKS))
    command = command.strip(_BLANKS)
    spans = [(max(0, f.span[0] - lead), max(0, min(len(command), f.span[1] - lead))) for f in findings]
    masked = mask_command(command, spans, opaque=any(f.gate == "shell.unreadable" for f in findings))
    shown = tuple(
        replace(f, span=span, reason=visible(masked.mask(f.reason)), alternative=masked.mask(f.alternative))
        for f, span in zip(findings, masked.spans, strict=True)
    )
    raised = tuple(replace(gates[base_gate(name)], id=name) for name in dict.fromkeys(f.gate for f in shown))
    return ApprovalQuestion(masked.text, mask(cwd), masked.mask(why), shown, raised)


def with_evidence(question: ApprovalQuestion, command: str, lines: Iterable[str]) -> ApprovalQuestion:
    """`command` is the original text, whose secrets the lines may repeat."""
    masked = mask_command(command)
    return msgspec.structs.replace(question, evidence=tuple(visible(masked.mask(line)) for line in lines))


def state_after(question: ApprovalQuestion | AckQuestion, choice: str) -> PromptState:
    """The state in which `choice` leaves a prompt."""
    if isinstance(question, AckQuestion):
        states = {option.id: PromptState.ANSWERED for option in question.options}
    else:
        states = {APPROVE: PromptState.APPROVED, DECLINE: PromptState.DECLINED}
    if choice not in states:
        message = f"{fields.quoted(choice)} is not a choice; answer {' or '.join(map(fields.quoted, states))}"
        raise InterlockError(Reason.INVALID_CHOICE, message)
    return states[choice]


def command_entries(
    kind: DecisionKind,
    question: ApprovalQuestion,
    *,
    session_id: str,
    tool_call_id: str,
    revision: str,
    prompt_id: str = "",
    reviewer: str = "",
    comment: str = "",
) -> list[Decision]:
    """The log entries for a decision about a command, one for each of its gates."""
    return [
        Decision(
            kind=kind,
            session_id=session_id,
            gate=gate.id,
            tier=gate.tier,
            default=gate.default,
            chosen=question.command,
            why=question.why or "the agent went to run it and gave no reason",
            cost_if_wrong=next(finding.reason for finding in question.findings if finding.gate == gate.id),
            approver=Approver.USER if reviewer else None,
            actor=reviewer,
            tool_call_id=tool_call_id,
            comment=comment,
            subject_id=prompt_id,
            policy_revision=revision,
        )
        for gate in question.gates
    ]
