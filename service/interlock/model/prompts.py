"""Prompts: one mechanism for approvals and acks."""

from enum import StrEnum

import msgspec

from interlock.model import fields
from interlock.model.approvers import Reviewer
from interlock.model.findings import Finding
from interlock.model.gates import Gate, Tier
from interlock.model.grants import ApprovalScope, Grant

APPROVE, DECLINE, TIMEOUT = "approve", "decline", "timeout"
SUPERSEDED = "superseded"
"""The choice of a prompt that was withdrawn because its call came to put more at stake."""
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


class ScopeOffer(msgspec.Struct, frozen=True):
    """A standing approval that a reviewer may grant."""

    scope: ApprovalScope
    covers: str
    """What it would cover, in words."""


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
    offers: tuple[ScopeOffer, ...] = ()
    """The scopes beyond one use that the reviewer may choose."""


class Asker(msgspec.Struct, frozen=True, kw_only=True):
    """Who asks, and where. What was not reported is empty."""

    agent: str = ""
    """The product, such as `claude`."""
    project: str = ""
    branch: str = ""
    requester: str = ""
    """The name of the agent's credential."""
    owner: str = ""
    """The person whom that credential belongs to."""
    groups: tuple[str, ...] = ()
    """The groups of that credential."""


class Binding(msgspec.Struct, frozen=True, kw_only=True):
    """What an approval is bound to, beside its action and folder. Each part is a digest of unmasked text."""

    root: str
    """The project's root or, if the request named none, its folder."""
    names_project: bool
    exposure: frozenset[str] | None
    """What was at stake when the reviewer was asked. None if there was no disk to ask."""
    acts: frozenset[str] = frozenset()
    """Each hard gate with the act that raised it. It is empty where no standing approval may be offered."""


class Prompt(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    session_id: str
    question: ApprovalQuestion | AckQuestion
    created_at: float
    deadline: float
    asker: Asker = Asker()
    state: PromptState = PromptState.PENDING
    version: int = 0
    """Rises across all prompts, in the order of commits, whenever one appears, changes or ends."""
    agent_is_waiting: bool = False
    """If not, the agent must send its request again to get the answer."""
    command_digest: str = ""
    """Identifies the action and its folder."""
    binding: Binding | None = None
    """None for an ack, and for an approval that was asked before schema 0003."""
    declared_action: str = ""
    """Identifies the action, if the agent asked under a gate that no rule raised for it."""
    tool_call_id: str = ""
    approvals: tuple[Reviewer, ...] = ()
    """Those who have approved so far."""
    ended_at: float | None = None
    choice: str = ""
    comment: str = ""
    reviewer: str = ""
    """Who gave the last answer."""
    markdown: str = ""
    """The log's entries for the approval."""
    grant: Grant | None = None

    @property
    def approved_by(self) -> tuple[str, ...]:
        return tuple(reviewer.name for reviewer in self.approvals)

    @property
    def approvals_needed(self) -> int:
        """How many people must approve in all. Gates with different approvers may come to need more."""
        if isinstance(self.question, AckQuestion):
            return 0
        still_to_come = 1 if self.state is PromptState.PENDING else 0
        by_gate = (gate.approvals for gate in self.question.gates if gate.tier is Tier.HARD)
        return max(len(self.approvals) + still_to_come, max(by_gate, default=1))

    @property
    def expires_at(self) -> float | None:
        """When the approval lapses."""
        return self.grant.expires_at if self.grant else None

    def is_usable(self, now: float) -> bool:
        return self.grant is not None and self.grant.is_usable(now)

    def is_open(self, now: float) -> bool:
        return self.state is PromptState.PENDING and now < self.deadline


def checked_timeout(seconds: float | None, default: float) -> float:
    if seconds and not 0 < seconds <= MAX_TIMEOUT:
        raise fields.invalid("`timeout` must be from 0 to 30 days; 0 or unset means the default")
    return seconds or default
