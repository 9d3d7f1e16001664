"""Prompts: one mechanism for approvals and acks."""

from enum import StrEnum

import msgspec

from interlock.model import fields
from interlock.model.decisions import Approver, Decision, DecisionKind
from interlock.model.findings import Finding
from interlock.model.gates import Gate

APPROVE, DECLINE, TIMEOUT = "approve", "decline", "timeout"
MAX_OPTIONS = 4
MAX_FINDINGS = 1_000
MAX_TIMEOUT = 30 * 86_400
BLANKS = " \t\r\n"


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
    description: str = ""
    """The purpose that the agent stated with the call."""
    tool: str = ""
    """Empty for a command. For a tool call, `command` is the call on one line."""
    arguments: tuple[tuple[str, str], ...] = ()
    """Each argument's name and value, apart from those that `diff` shows."""
    diff: str = ""
    """The change that an edit, a write or a patch would make."""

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
    return fields.digest(command.strip(BLANKS), cwd)


def checked_timeout(seconds: float | None, default: float) -> float:
    if seconds and not 0 < seconds <= MAX_TIMEOUT:
        raise fields.invalid("`timeout` must be from 0 to 30 days; 0 or unset means the default")
    return seconds or default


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
