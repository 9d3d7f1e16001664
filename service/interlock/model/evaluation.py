"""What a call needs before it may run, and why."""

from dataclasses import dataclass
from enum import StrEnum

from interlock.model.effects import Effect
from interlock.model.facts import Question
from interlock.model.findings import UNREADABLE, Finding
from interlock.model.gates import Tier
from interlock.model.stakes import NO_STAKE, Stake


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
    UNREADABLE: GitIntent.UNKNOWN,
}


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The one reading of a call. Masking, the card, the snapshot, the approval and the log all use it."""

    findings: tuple[Finding, ...] = ()
    """What stops the call, in the order of its text."""
    effects: tuple[Effect, ...] = ()
    """What the call would do, in order. An ordinary call has none, since it is not read in full."""
    questions: tuple[Question, ...] = ()
    """What the disk has yet to answer. Until it has, every finding stands."""
    cleared: tuple[Finding, ...] = ()
    """Findings that the disk showed to put nothing at stake. They pass, and are logged."""
    excepted: tuple[Finding, ...] = ()
    """Findings that an exception in the policy lifts. They pass, and are logged."""
    watched: tuple[Finding, ...] = ()
    """Findings under a gate in watch mode. They pass, and are logged."""
    stake: Stake = NO_STAKE
    """What to save before the call is allowed."""
    evidence: tuple[str, ...] = ()
    """What would be lost, in lines for the reviewer. They are not yet masked."""
    branch: str = ""
    """The branch that is checked out where the call runs, if the disk was asked."""
    exposure: frozenset[str] = frozenset()
    """A key for each thing that an approval puts at risk, and for each script's text.

    An approval covers a later evaluation only if that has no key which the reviewer's one lacked.
    """

    @property
    def verdict(self) -> Verdict:
        tiers = {finding.tier for finding in self.findings}
        return next((verdict for tier, verdict in _VERDICTS.items() if tier in tiers), Verdict.ALLOW)

    @property
    def intent(self) -> GitIntent:
        gates = {finding.gate for finding in self.findings}
        return next((intent for gate, intent in _INTENTS.items() if gate in gates), GitIntent.ORDINARY)


ORDINARY = Evaluation()
"""The one result for a call with nothing to stop, log or save, so that callers can test it by identity."""
