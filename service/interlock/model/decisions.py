"""Entries of the decision log, and the filters that select them."""

from dataclasses import dataclass
from enum import StrEnum

import msgspec

from interlock.model.gates import Tier
from interlock.model.grants import GrantState, Scope
from interlock.model.text import Span

__all__ = ["Approver", "Decision", "DecisionKind", "LogFilter", "Scope", "base_gate"]

SAME_DECISION = ("recorded_at", "kind", "session_id", "subject_id", "chosen")
"""The fields in which the entries of one decision agree."""


class DecisionKind(StrEnum):
    """`DecisionKind` in the API says what each means."""

    DEPARTURE = "departure"
    APPROVAL = "approval"
    DECLINE = "decline"
    DENIAL = "denial"
    REVOCATION = "revocation"
    CLOSURE = "closure"
    TIMEOUT = "timeout"
    QUESTION = "question"
    WITHDRAWAL = "withdrawal"
    CLEARANCE = "clearance"
    EXCEPTION = "exception"
    WATCH = "watch"
    STANDING_USE = "standing_use"
    ENDORSEMENT = "endorsement"
    POLICY_CHANGE = "policy_change"
    UNDO = "undo"


class Approver(StrEnum):
    AGENT = "agent"
    USER = "user"


class Decision(msgspec.Struct, kw_only=True, gc=False):
    """One entry. The log fills in `position`, `recorded_at` and `hash` as it appends.

    A decision about a call has one entry for each of its gates, side by side.
    A departure is the entry that recorded it, and its id is the entry's `subject_id`.
    """

    recorded_at: float = 0
    """Seconds since the epoch, as are all times in Interlock."""
    position: int = 0
    kind: DecisionKind
    session_id: str = ""
    gate: str = ""
    """Empty for a question, a policy change and an undo, which have no tier either."""
    tier: Tier | None = None
    default: str = ""
    chosen: str
    why: str = ""
    cost_if_wrong: str = ""
    approver: Approver | None = None
    actor: str = ""
    scope: Scope = Scope.ONCE
    slice: str = ""
    tool_call_id: str = ""
    revisit_when: str = ""
    comment: str = ""
    subject_id: str = ""
    policy_revision: str
    project: str = ""
    cwd: str = ""
    agent: str = ""
    requester: str = ""
    tool: str = ""
    answer: str = ""
    """The label of the option that was chosen, for a question."""
    spans: tuple[Span, ...] = ()
    """The words of `chosen` that raised the gate."""
    hash: str = ""
    grant_state: GrantState | None = None
    """What has become of an approval or departure. It is looked up when a page of the log is read."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LogFilter:
    """An unset field matches everything."""

    session_id: str = ""
    """If no session has this id, it matches those whose ids start with it."""
    gate: str = ""
    """Without a qualifier, it matches the gate with any."""
    tier: Tier | None = None
    since: float | None = None
    until: float | None = None
    project: str = ""
    """A project's root, or the last name in it."""
    kinds: tuple[DecisionKind, ...] = ()
    search: str = ""
    """Text that occurs, in either case, in the call, a reason, a name or an id."""


def base_gate(gate: str) -> str:
    """A gate's id without its qualifier."""
    return gate.partition(":")[0]
