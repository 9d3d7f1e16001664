"""What a command needs before it may run, and why."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from interlock.policy.gates import Tier


class Verdict(StrEnum):
    ALLOW = "allow"
    NEEDS_DEPARTURE = "needs_departure"
    NEEDS_APPROVAL = "needs_approval"
    DENY = "deny"


class GitIntent(StrEnum):
    """Worst first."""

    FORCE_PUSH = "force_push"
    BRANCH_DELETE_REMOTE = "branch_delete_remote"
    HISTORY_REWRITE = "history_rewrite"
    DESTRUCTIVE_RESET = "destructive_reset"
    NO_VERIFY = "no_verify"
    UNKNOWN = "unknown"
    ORDINARY = "ordinary"


# Both tables run from worst to mildest.
_VERDICTS = {Tier.DENY: Verdict.DENY, Tier.HARD: Verdict.NEEDS_APPROVAL, Tier.SOFT: Verdict.NEEDS_DEPARTURE}
_INTENTS = {
    "git.force-push": GitIntent.FORCE_PUSH,
    "git.branch-delete-remote": GitIntent.BRANCH_DELETE_REMOTE,
    "git.history-rewrite": GitIntent.HISTORY_REWRITE,
    "git.destructive-reset": GitIntent.DESTRUCTIVE_RESET,
    "git.discard-work": GitIntent.DESTRUCTIVE_RESET,
    "git.drop-ref": GitIntent.DESTRUCTIVE_RESET,
    "git.no-verify": GitIntent.NO_VERIFY,
    "shell.unreadable": GitIntent.UNKNOWN,
}


@dataclass(frozen=True, slots=True)
class Finding:
    gate: str
    tier: Tier
    span: tuple[int, int]
    """The words that raise the gate, as a slice of the command."""
    reason: str
    alternative: str
    """A safer command, with placeholders in capitals."""


@dataclass(frozen=True, slots=True)
class Classification:
    verdict: Verdict
    intent: GitIntent
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Self:
        ordered = tuple(sorted(findings, key=lambda finding: finding.span))
        tiers = {finding.tier for finding in ordered}
        gates = {finding.gate for finding in ordered}
        return cls(
            next((verdict for tier, verdict in _VERDICTS.items() if tier in tiers), Verdict.ALLOW),
            next((intent for gate, intent in _INTENTS.items() if gate in gates), GitIntent.ORDINARY),
            ordered,
        )


ORDINARY = Classification.of(())
"""The one result for every command with no finding, so that callers can test for it by identity."""
